#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/flags.h"
#include "formats/merger.h"

namespace stipple {

// The files that a command reads as one profile, and the dates that it takes from them.
class ProfileFiles {
 public:
  // Declares --since and --until.
  void declare_dates(Flags& flags);
  // Makes read() refuse an input that writing to `path` would destroy.
  void protect_from(std::string path) { output_ = std::move(path); }
  // As read_profile, for all that `names` stand for.
  std::string_view read(const std::vector<std::string>& names, const ReadOptions& options, Profile& into,
                        SampleSink& sink);
  // It may be used during read(), and must not outlive this.
  LabelFinder label_finder() const;

 private:
  std::optional<Merger> merger_;
  DateRange dates_;
  std::string output_;
};

}  // namespace stipple
