// Looks at a thread that is blocked, without stopping or waking it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/raw_events.h"

namespace stipple {

// The kernel gives away only two registers of such a thread. Nothing here proves that it did not run meanwhile.
struct BlockedThread {
  std::array<uint64_t, 2> registers{};  // The stack pointer and the program counter.
  uint8_t word_size = 8;
  std::vector<uint8_t> stack;
  bool filled_window = false;

  // `window` is scratch memory, as large as the most stack that is wanted.
  // Nothing if the thread can run, is gone, has no user side or may not be read; errno is EPERM for the last.
  static std::optional<BlockedThread> read(int32_t tid, std::span<uint8_t> window);
  UserState state() const;
};

enum class ThreadActivity : uint8_t { kRunnable, kBlocked, kGone };
ThreadActivity activity_of(int32_t tid);

}  // namespace stipple
