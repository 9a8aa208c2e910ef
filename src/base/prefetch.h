#pragma once

#include "base/bytes.h"

namespace stipple {

// Starts to fetch the stack that is walked after the present one. A walk cannot know its next word before it has read
// the last, and would wait for memory at every frame. The stack is read once, so it should not displace the tables.
inline void prefetch_stack(Bytes upcoming) {
  constexpr size_t kCacheLine = 64;
  for (size_t i = 0; i < upcoming.size(); i += kCacheLine) __builtin_prefetch(&upcoming[i], 0, 0);
}

}  // namespace stipple
