#pragma once

#include <string_view>

namespace stipple {

// A line of progress on standard error, if that is a terminal. It sits at the right edge of the cursor's line and
// leaves the cursor alone, so that a command's own output flows on beside it.
class StatusLine {
 public:
  explicit StatusLine(bool enabled);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  bool enabled() const { return enabled_; }
  // Takes ASCII. Empty text clears the line. It never waits for the terminal.
  void show(std::string_view text);

 private:
  bool enabled_;
  size_t shown_ = 0;
};

}  // namespace stipple
