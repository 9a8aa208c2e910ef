#pragma once

#include <string>

#include "cli/top/explorer.h"
#include "cli/top/live_samples.h"

namespace stipple::top {

// An explorer whose samples keep coming, with the keys that only such a one has.
class LiveView {
 public:
  struct Options {
    View first;
    Annotator::Options annotation;
    uint64_t interval = 0;
    uint64_t window = 0;
    std::string path;  // Offered for saving.
  };

  LiveView(Screen& screen, LiveSamples& samples, Options options);

  // Draws, and waits a moment for a key. False once the user has quit.
  bool step();
  // Shows the whole recording from now on. `how` says how it ended.
  void end(std::string how);

 private:
  void refresh();
  void press(int key);

  Screen& screen_;
  LiveSamples& samples_;
  Options options_;
  Explorer explorer_;
  std::string ending_;
  std::string span_;  // Of the samples on show.
  uint64_t due_ = 0;
  bool recent_ = true;
  bool paused_ = false;
  bool changed_ = true;
};

}  // namespace stipple::top
