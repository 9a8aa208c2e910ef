#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"
#include "ui/status_line.h"

namespace stipple {

// A status line for work that is usually short: it appears only once the work has proved long, and may be told of
// progress at any rate.
class ProgressLine {
 public:
  // Takes any text. Empty text clears the line at once.
  void show(std::string_view text);

 private:
  StatusLine line_{true};
  uint64_t next_ = now() + 300 * kMillisecond;
};

}  // namespace stipple
