// A stop ends a long transfer early, as a signal would. This tells which finished system calls may have met that.
#pragma once

#include <array>
#include <cstdint>

namespace stipple {

enum class Transfer : uint8_t {
  kWhole,       // Or no transfer, or one that is short for reasons of its own, as a read from a pipe.
  kShort,       // Some bytes have moved, so it cannot be made again.
  kRepeatable,  // Short, but other bytes will do as well.
};

// For a call of a stopped thread that has this program's own system call numbers.
Transfer judge_transfer(int32_t tid, uint64_t call, const std::array<uint64_t, 5>& arguments, uint64_t result);

}  // namespace stipple
