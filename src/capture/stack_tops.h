#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace stipple {

// A process's first stack ends in its auxiliary vector, a gap of up to 8 KiB, its arguments and its environment. That
// is most of a usual copy, and holds no frame. A wrong answer cuts a stack, and never makes one wrong.
class StackTops {
 public:
  // For a copy of `size` bytes from `start`, whose words `word_at` gives by their offset: how many bytes reach into
  // the auxiliary vector, or 0 if that is not there.
  template <class Words>
  uint64_t find(int32_t pid, uint64_t start, uint64_t size, Words word_at) {
    if (start % 8 != 0 || size % 8 != 0 || size < kKept) return 0;
    // AT_RANDOM points just past the vector, and AT_EXECFN is one of the next entries.
    const auto is_in_vector = [&](uint64_t at) {
      if (word_at(at) != AT_RANDOM || word_at(at + 8) - (start + at) > kLongestRest) return false;
      for (uint64_t next = kEntry; next < kKept; next += kEntry) {
        if (word_at(at + next) == AT_EXECFN) return true;
      }
      return false;
    };
    const uint64_t key = (start + size + static_cast<uint64_t>(pid)) * kGoldenRatio;
    Known& known = known_[(key >> 32) % known_.size()];
    if (known.key != key) {
      // Upwards, through bytes that are copied in any case. Testing for AT_RANDOM here spares a call for each word.
      uint64_t depth = std::min(size, kDeepest);
      while (depth >= kKept && (word_at(size - depth) != AT_RANDOM || !is_in_vector(size - depth))) depth -= 8;
      known = {key, depth >= kKept ? depth : 0};
    }
    return known.depth != 0 && known.depth <= size && is_in_vector(size - known.depth) ? size - known.depth + kKept : 0;
  }

 private:
  static constexpr uint64_t kEntry = 16;
  static constexpr uint64_t kKept = 5 * kEntry;  // From AT_RANDOM on.
  static constexpr uint64_t kLongestRest = 256;
  static constexpr uint64_t kDeepest = 32 << 10;
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  struct Known {
    uint64_t key = 0;    // Of the process and the copy's end.
    uint64_t depth = 0;  // Of AT_RANDOM below that end; 0 if it is not there.
  };

  std::array<Known, 1024> known_{};
};

}  // namespace stipple
