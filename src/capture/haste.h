#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"

namespace stipple {

// Tells which live records cannot wait for the next large batch, because they call for something that works only while
// their process lives. A wrong answer costs time or a few stacks, and never makes one wrong.
class Haste {
 public:
  // For a map record: whether there may be a file to open.
  bool maps_new_code(Bytes record, uint64_t time);
  // For a stack's copy that ends early, at `address`: whether there may be an untouched page to map.
  bool ends_at_new_page(uint64_t address);

 private:
  static constexpr size_t kRemembered = 1024;

  // Those seen lately, by their hash.
  std::array<uint64_t, kRemembered> files_{};
  std::array<uint64_t, kRemembered> stack_ends_{};
};

}  // namespace stipple
