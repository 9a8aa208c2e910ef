// The flags that say how to read a profile, and which of its samples to take.
#pragma once

#include "analysis/filter.h"
#include "cli/flags.h"
#include "formats/reader.h"

namespace stipple {

// The flags for what other tools' files leave out.
void declare_reading(Flags& flags, ReadOptions& options);

class FilterFlags {
 public:
  void declare(Flags& flags);

  FilterOptions options() const;
  bool needs_waiting() const { return waiting_ || wall_; }
  bool is_wall() const { return wall_; }

 private:
  FilterOptions filter_;
  bool waiting_ = false;
  bool wall_ = false;
};

}  // namespace stipple
