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

  class List {
   public:
    std::optional<uint32_t> place_of(FrameId frame) const {
      const auto place =
          static_cast<uint32_t>(std::find(frames_.begin(), frames_.begin() + size_, frame) - frames_.begin());
      return place < size_ ? std::optional(place) : std::nullopt;
    }
    std::optional<FrameId> at(uint64_t place) const {
      return place < size_ ? std::optional(frames_[place]) : std::nullopt;
    }

    // Moves `frame` to the front. If it is new and the list is full, the last one drops out.
    void promote(FrameId frame) {
      if (size_ > 0 && frames_[0] == frame) return;
      const auto known = place_of(frame);
      if (!known) size_ = std::min(size_ + 1, kLength);
      const uint32_t place = known.value_or(size_ - 1);
      std::copy_backward(frames_.begin(), frames_.begin() + place, frames_.begin() + place + 1);
      frames_[0] = frame;
    }

   private:
    std::array<FrameId, kLength> frames_{};
    uint32_t size_ = 0;
  };

  // The list for the innermost frame of `callers`. The empty stack has one of its own.
  List& below(const Profile& profile, StackId callers) {
    const size_t key = callers == StackId::kEmpty ? 0 : index_of(profile[callers].frame) + size_t{1};
    if (key >= lists_.size()) lists_.resize(profile.frames().size() + 1);
    return lists_[key];
  }

 private:
  std::vector<List> lists_;
};

}  // namespace stipple
