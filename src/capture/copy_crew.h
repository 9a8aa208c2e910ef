#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "base/bytes.h"

namespace stipple {

// Copies memory on several threads. It belongs to the draining thread, which takes part, and so never waits for a
// helper that has not started. Helpers inherit that thread's priority.
class CopyCrew {
 public:
  CopyCrew() = default;
  CopyCrew(const CopyCrew&) = delete;
  CopyCrew& operator=(const CopyCrew&) = delete;
  ~CopyCrew();

  // False if the process may have no more threads.
  bool add_helper();
  size_t helpers() const { return helpers_.size(); }

  // Without helpers it is done at once, and otherwise by the end of the next finish().
  void copy(Bytes from, uint8_t* to);
  void finish();

 private:
  struct Copy {
    Bytes from;
    uint8_t* to;
  };

  void take_part();

  std::vector<Copy> copies_;            // Helpers read it only between a claim and its count in `unfinished_`.
  std::atomic<int32_t> unclaimed_ = 0;  // Below 0 once the helpers are to end.
  std::atomic<int32_t> unfinished_ = 0;
  std::vector<std::thread> helpers_;
};

}  // namespace stipple
