#include "capture/blocked_thread.h"

#include <elf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/file.h"
#include "base/text.h"
#include "capture/process_memory.h"
#include "capture/ring.h"

namespace stipple {
namespace {

bool runs_32_bit_program(int32_t tid) {
  std::array<uint8_t, EI_NIDENT> identity{};
  const Descriptor program = open_regular_file(fmt::format("/proc/{}/exe", tid));
  return program && read(program.get(), identity.data(), identity.size()) > 0 && identity[EI_CLASS] == ELFCLASS32;
}

}  // namespace

std::optional<BlockedThread> BlockedThread::read(int32_t tid, std::span<uint8_t> window) {
  const auto text = read_file(fmt::format("/proc/{}/syscall", tid));
  if (!text) {
    if (errno == EACCES) errno = EPERM;
    return std::nullopt;
  }
  errno = 0;
  // "running", or the system call (-1 for none), its arguments if any, and the two registers.
  const std::vector<std::string_view> words = split(trim(*text), ' ');
  if (words.size() < 3) return std::nullopt;
  const auto number = [](std::string_view word) { return parse_number<uint64_t>(word.substr(2), 16).value_or(0); };
  BlockedThread thread{.registers = {number(words[words.size() - 2]), number(words.back())}};
  const auto [stack_pointer, pc] = thread.registers;
  if (stack_pointer == 0 || pc == 0) return std::nullopt;
  if (std::max(stack_pointer, pc) <= UINT32_MAX && runs_32_bit_program(tid)) thread.word_size = 4;

  const ssize_t size = read_process_memory(tid, stack_pointer, window);
  if (size <= 0) return std::nullopt;
  thread.stack.assign(window.begin(), window.begin() + size);
  thread.filled_window = thread.stack.size() == window.size();
  return thread;
}

UserState BlockedThread::state() const {
  // In perf's numbers, the program counter follows the stack pointer.
  return {word_size, uint64_t{3} << kStackPointerIndex, registers, stack, filled_window};
}

ThreadActivity activity_of(int32_t tid) {
  // /proc/TID/stat would add up all the threads of the process.
  const std::string text = read_file(fmt::format("/proc/{0}/task/{0}/stat", tid)).value_or("");
  const size_t name_end = text.rfind(") ");
  const char state = name_end == std::string::npos ? 'X' : text[name_end + 2];
  if (state == 'X' || state == 'Z') return ThreadActivity::kGone;
  return state == 'R' ? ThreadActivity::kRunnable : ThreadActivity::kBlocked;
}

}  // namespace stipple
