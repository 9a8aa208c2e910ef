// OProfile's event stream is a run of the kernel's `unsigned long` words, with no header, lengths or times. The word
// of all ones starts a coded entry. Any other starts a sample: its address, then the number of its counter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace stipple::oprofile {

constexpr uint64_t escape_word(size_t word_size) { return word_size == 4 ? UINT32_MAX : UINT64_MAX; }

enum class Code : uint8_t {
  kTaskSwitch = 1,    // The thread's id, then its program's cookie. kProcessId follows.
  kCpuSwitch = 2,     // The CPU. It starts each drain of a CPU's buffer, and resets the cookie to the invalid one.
  kCookieSwitch = 3,  // The cookie of the file in which later user addresses are offsets.
  kKernelEnter = 4,
  kKernelExit = 5,
  kModuleLoaded = 6,
  kProcessId = 7,
  kTraceBegin = 8,  // The next sample starts a call chain, and those after it are its callers.
  kXenEnter = 10,
  // An address as in a sample, then registers. Each takes two words, its low 32 bits first, whatever their size.
  kIbsFetch = 13,  // Linear address, control, physical address.
  kIbsOp = 14,     // RIP, DATA, DATA2, DATA3, data linear, data physical; and perhaps one word of branch target.
};

// Under both, an address is absolute: in memory that no file backs, and in no mapping at all.
constexpr uint64_t kNoCookie = 0;
constexpr uint64_t invalid_cookie(size_t word_size) { return escape_word(word_size); }

// Twice what any driver has had.
constexpr uint64_t kCounterLimit = 64;

// How many words always follow a code. Nothing for one that is never written, or only on Cell.
constexpr std::optional<size_t> operand_count(uint64_t code) {
  using enum Code;
  // clang-format off
  switch (static_cast<Code>(code > UINT8_MAX ? 0 : code)) {
    case kKernelEnter: case kKernelExit: case kModuleLoaded: case kTraceBegin: case kXenEnter: return 0;
    case kCpuSwitch: case kCookieSwitch: case kProcessId: return 1;
    case kTaskSwitch: return 2;
    case kIbsFetch: return 7;
    case kIbsOp: return 13;
  }
  // clang-format on
  return std::nullopt;
}

}  // namespace stipple::oprofile
