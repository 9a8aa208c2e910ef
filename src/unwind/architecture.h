// All that the unwinder knows about one instruction set. Registers go by their DWARF numbers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/raw_events.h"

namespace stipple {

constexpr size_t kRegisterCount = 32;

struct Registers {
  uint64_t pc = 0;
  std::array<uint64_t, kRegisterCount> values{};
  uint32_t known = 0;

  bool has(uint64_t number) const { return number < kRegisterCount && (known >> number & 1) != 0; }
  void set(size_t number, uint64_t value) {
    values[number] = value;
    known |= 1U << number;
  }
};

struct Architecture {
  uint16_t machine;  // As in ELF.
  uint8_t word_size;
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t return_column;  // The link register or, without one, the number that DWARF gives the program counter.
  bool has_link_register;
  uint32_t callee_saved;
  uint64_t code_address_mask;  // Clears pointer authentication codes.

  uint8_t perf_pc;
  std::span<const uint8_t> perf_numbers;  // perf's number for each DWARF register.

  // The code that a signal handler returns to, and the places above the stack pointer where it finds the registers.
  std::string_view sigreturn_code;
  uint16_t signal_pc_offset;
  std::span<const uint16_t> signal_offsets;

  // The registers of a sample, if it has at least the program counter and the stack pointer.
  std::optional<Registers> registers_of(const UserState& state) const;
};

// The architecture of a process with the given word size on a machine that uname calls `machine`; null if unsupported.
const Architecture* find_architecture(std::string_view machine, uint8_t word_size);
// What uname calls the machine on which `perf record --call-graph dwarf` asks for these registers; empty if unknown.
std::string_view machine_of_register_mask(uint64_t mask);
// The architecture of a binary with the given e_machine; null if unsupported.
const Architecture* find_architecture(uint16_t elf_machine);

}  // namespace stipple
