#pragma once

#include <cstdint>

#include "base/input.h"
#include "model/profile.h"

namespace stipple {

constexpr uint64_t kMostEvents = 16384;
constexpr uint64_t kLongestEventName = 4096;
constexpr uint64_t kMostFrames = 1 << 22;  // In one stack.

// Bounds a profile's tables by the size of its file, for formats in which a few bytes can stand for many rows or for a
// long name. Each member throws LimitError.
class TableLimit {
 public:
  TableLimit(const Input& input, const Profile& profile) : stored_(input.stored_size()), profile_(profile) {}

  // Counts what the reader keeps or copies besides the profile's rows.
  void spend(uint64_t bytes) { expect(spent_ += bytes, 0); }
  // Checks that rows would fit, before they are made.
  void expect_rows(uint64_t bytes) const { expect(spent_, bytes); }
  // Counts the rows that were added since the last call.
  void count_rows();

 private:
  void expect(uint64_t spent, uint64_t more) const;

  uint64_t stored_;
  const Profile& profile_;
  uint64_t spent_ = 0;
  size_t modules_ = 0;
  size_t functions_ = 0;
  size_t threads_ = 0;
};

}  // namespace stipple
