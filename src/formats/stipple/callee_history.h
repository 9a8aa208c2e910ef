#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/profile.h"

namespace stipple {

// Remembers, for each frame, the frames that were last seen directly below it. A call site has few callees, so a new
// stack's frame is mostly one of these, and is stored as its place in the list. Writer and reader keep it in step.
class CalleeHistory {
 public:
  static constexpr uint32_t kLength = 7;

  class alignas(32) List {
   public:
    // kLength if it is not there.
    uint32_t place_of(FrameId frame) const {
      uint32_t distance_from_end = 0;
      for (uint32_t i = 0; i <= kLength; ++i) distance_from_end |= keys_[i] == key_of(frame) ? kLength - i : 0;
      return kLength - distance_from_end;
    }
    std::optional<FrameId> at(uint64_t place) const {
      return place < kLength && keys_[place] != 0 ? std::optional(FrameId{keys_[place] - 1}) : std::nullopt;
    }

    // Moves `frame` from its `place` to the front. If it is new and the list is full, the last one drops out.
    void promote(FrameId frame, uint32_t place) {
      // A loop that ended at `place` would be guessed wrong in most calls.
      const Keys before = keys_;
      keys_[0] = key_of(frame);
#pragma GCC unroll 8
      for (uint32_t i = 1; i < kLength; ++i) keys_[i] = before[i - (i <= place ? 1 : 0)];
    }

   private:
    using Keys = std::array<uint32_t, kLength + 1>;  // 0 for none, which the last always is.

    static uint32_t key_of(FrameId frame) { return index_of(frame) + 1; }

    Keys keys_{};
  };

  // The list for the innermost frame of `callers`. The empty stack has one of its own.
  List& below(const Profile& profile, StackId callers) {
    const size_t key = callers == StackId::kEmpty ? 0 : index_of(profile[callers].frame) + size_t{1};
    while (key / kPage >= pages_.size()) pages_.emplace_back(kPage);
    return pages_[key / kPage][key % kPage];
  }

 private:
  // In pages, so that growing copies nothing and leaves no used memory behind.
  static constexpr size_t kPage = 1024;

  std::vector<std::vector<List>> pages_;
};

}  // namespace stipple
