#pragma once

#include <string>
#include <string_view>

#include "analysis/filter.h"
#include "analysis/totals.h"
#include "cli/flags.h"
#include "cli/profile_files.h"
#include "formats/reader.h"
#include "model/profile.h"
#include "model/source_line.h"

namespace stipple {

// The flags for what other tools' files leave out.
void declare_reading(Flags& flags, ReadOptions& options);

// What all commands that take a profile share: the flags that choose the file and its samples, and reading it.
class ProfileInput {
 public:
  // FILE may be a folder or a pattern, whose files are merged.
  void declare_file(Flags& flags);
  // The same without FILE, for a command that compares profiles and so tells each input its `path`.
  void declare_file(Flags& flags, std::string path);
  // Any number of them, which are merged.
  void declare_files(Flags& flags);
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
  LabelFinder label_finder() const { return files_.label_finder(); }

 private:
  std::string path_;
  std::vector<std::string> paths_;
  ReadOptions options_;
  FilterOptions filter_;
  bool waiting_ = false;
  bool wall_ = false;
  Profile profile_;
  ProfileFiles files_{profile_};
  Totals totals_;
  uint64_t matched_ = 0;
  std::string_view format_;
};

}  // namespace stipple
