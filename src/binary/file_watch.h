#pragma once

#include <algorithm>
#include <vector>

#include "base/missing_pages.h"

namespace stipple {

// Tells whether a mapped binary has been truncated or written over, as by `cp`, so that what was read of it earlier no
// longer describes it. It goes by the headers and the build id, which are at the start.
class FileWatch {
 public:
  explicit FileWatch(Bytes image)
      : image_(image), start_(image.begin(), image.begin() + std::min<ptrdiff_t>(std::ssize(image), kCompared)) {}

  bool is_intact() {
    intact_ = intact_ && !end_went_missing(image_) && std::ranges::equal(start_, image_.first(start_.size()));
    return intact_;
  }

 private:
  static constexpr ptrdiff_t kCompared = 1024;

  Bytes image_;
  std::vector<uint8_t> start_;
  bool intact_ = true;
};

}  // namespace stipple
