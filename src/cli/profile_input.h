#pragma once

#include <string>
#include <string_view>

#include "analysis/filter.h"
#include "analysis/totals.h"
#include "cli/flags.h"
#include "formats/reader.h"
#include "model/profile.h"
#include "model/source_line.h"

namespace stipple {

// The flags for what other tools' files leave out.
void declare_reading(Flags& flags, ReadOptions& options);

// What all commands that take a profile share: the flags that choose the file and its samples, and reading it.
class ProfileInput {
 public:
  void declare_file(Flags& flags);
  // The same without FILE, for a command that compares profiles and so tells each input its `path`.
  void declare_file(Flags& flags, std::string path);
  void declare_filters(Flags& flags);

  // Streams the samples that pass the filters to `sink`, which may be null.
  void read(SampleSink* sink);

  const ReadOptions& options() const { return options_; }
  const Profile& profile() const { return profile_; }
  // Known after read(). The totals are of all samples, filtered or not.
  const Totals& totals() const { return totals_; }
  uint64_t matched() const { return matched_; }
  std::string_view format() const { return format_; }
  // Looks in the binaries that the flags lead to. It may be used during read(), and must not outlive this.
  LineFinder line_finder() const;

 private:
  std::string path_;
  ReadOptions options_;
  FilterOptions filter_;
  bool waiting_ = false;
  bool wall_ = false;
  Profile profile_;
  Totals totals_;
  uint64_t matched_ = 0;
  std::string_view format_;
};

}  // namespace stipple
