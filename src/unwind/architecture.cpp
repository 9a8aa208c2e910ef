#include "unwind/architecture.h"

#include <elf.h>

#include <bit>

namespace stipple {
namespace {

using namespace std::string_view_literals;

// In DWARF's order: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15.
constexpr auto kX64PerfNumbers = std::to_array<uint8_t>({0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23});
constexpr auto kX64SignalOffsets =
    std::to_array<uint16_t>({144, 136, 152, 128, 112, 104, 120, 160, 40, 48, 56, 64, 72, 80, 88, 96});
constexpr Architecture kX64{
    .machine = EM_X86_64,
    .word_size = 8,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_column = 16,
    .has_link_register = false,
    .callee_saved = 0xf048,
    .code_address_mask = UINT64_MAX,
    .perf_pc = 8,
    .perf_numbers = kX64PerfNumbers,
    .sigreturn_code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv,  // mov $15, %rax; syscall
    .signal_pc_offset = 168,
    .signal_offsets = kX64SignalOffsets,
};

// eax, ecx, edx, ebx, esp, ebp, esi, edi.
constexpr auto kX86PerfNumbers = std::to_array<uint8_t>({0, 2, 3, 1, 7, 6, 4, 5});
constexpr Architecture kX86{
    .machine = EM_386,
    .word_size = 4,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_column = 8,
    .has_link_register = false,
    .callee_saved = 0xe8,
    .code_address_mask = UINT32_MAX,
    .perf_pc = 8,
    .perf_numbers = kX86PerfNumbers,
};

template <class T>
constexpr std::array<T, kRegisterCount> evenly_spaced(int first, int step) {
  std::array<T, kRegisterCount> numbers{};
  for (int i = 0; T & number : numbers) number = static_cast<T>(first + step * i++);
  return numbers;
}

// x0 to x30, then sp. In a signal frame they follow siginfo (128 bytes), the head of ucontext (176) and one word.
constexpr auto kArm64PerfNumbers = evenly_spaced<uint8_t>(0, 1);
constexpr auto kArm64SignalOffsets = evenly_spaced<uint16_t>(312, 8);
constexpr Architecture kArm64{
    .machine = EM_AARCH64,
    .word_size = 8,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .return_column = 30,
    .has_link_register = true,
    .callee_saved = 0x3ff80000,
    .code_address_mask = (uint64_t{1} << 48) - 1,
    .perf_pc = 32,
    .perf_numbers = kArm64PerfNumbers,
    .sigreturn_code = "\x68\x11\x80\xd2\x01\x00\x00\xd4"sv,  // mov x8, #139; svc #0
    .signal_pc_offset = 568,
    .signal_offsets = kArm64SignalOffsets,
};

}  // namespace

std::optional<Registers> Architecture::registers_of(const UserState& state) const {
  // The values come in the order of their bits in the mask.
  std::array<uint64_t, 64> by_number;
  uint64_t given = 0;
  uint64_t rest = state.register_mask;
  for (size_t i = 0; i < state.registers.size() && rest != 0; ++i, rest &= rest - 1) {
    by_number[std::countr_zero(rest)] = word_size == 4 ? state.registers[i] & UINT32_MAX : state.registers[i];
    given |= rest & (0 - rest);
  }
  const auto is_given = [&](uint8_t number) { return (given >> number & 1) != 0; };
  if (!is_given(perf_pc) || !is_given(perf_numbers[stack_pointer])) return std::nullopt;
  Registers registers{.pc = by_number[perf_pc]};
  for (size_t number = 0; number < perf_numbers.size(); ++number) {
    if (is_given(perf_numbers[number])) registers.set(number, by_number[perf_numbers[number]]);
  }
  return registers;
}

const Architecture* find_architecture(std::string_view machine, uint8_t word_size) {
  if (machine == "x86_64" || machine == "i686" || machine == "i386") return word_size == 8 ? &kX64 : &kX86;
  if ((machine == "aarch64" || machine == "arm64") && word_size == 8) return &kArm64;
  return nullptr;
}

std::string_view machine_of_register_mask(uint64_t mask) {
  constexpr uint64_t kArm64VectorGranule = uint64_t{1} << 46;
  if (mask == 0xff0fff) return "x86_64";
  return (mask & ~kArm64VectorGranule) == 0x1ffffffff ? "aarch64" : "";
}

const Architecture* find_architecture(uint16_t elf_machine) {
  for (const Architecture* architecture : {&kX64, &kX86, &kArm64}) {
    if (architecture->machine == elf_machine) return architecture;
  }
  return nullptr;
}

}  // namespace stipple
