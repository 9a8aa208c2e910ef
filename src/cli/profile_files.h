#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/flags.h"
#include "formats/merger.h"

namespace stipple {

// The files that a command reads as one profile, and the dates that it takes from them.
class ProfileFiles {
 public:
  explicit ProfileFiles(Profile& profile) : profile_(profile), merger_(profile) {}

  // Declares --since and --until.
  void declare_dates(Flags& flags);
  // As read_profile, for all that `names` stand for. One whole file is read just as it is.
  std::string_view read(const std::vector<std::string>& names, const ReadOptions& options, SampleSink& sink);
  // It may be used during read(), and must not outlive this.
  LabelFinder label_finder() const;

 private:
  Profile& profile_;
  Merger merger_;
  DateRange dates_;
  bool merging_ = false;
};

}  // namespace stipple
