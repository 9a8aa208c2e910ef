#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/tally.h"
#include "analysis/totals.h"
#include "cli/flags.h"
#include "cli/input_flags.h"
#include "cli/profile_files.h"
#include "formats/reader.h"
#include "model/profile.h"
#include "model/source_line.h"

namespace stipple {

class ProfileCode;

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
  // Makes read() add lines and inlined frames.
  void add_inlines() { adds_inlines_ = true; }
  // Makes read() drop those that the file has. A comparison needs this: the older binary is often gone, and frames that
  // only one side has would look like a change.
  void drop_inlines() { adds_inlines_ = no_inline_ = true; }
  // Adds them unless the user says --no-inline, which also drops those that the file has. A sink that drops them by
  // itself spares a copy of the tables.
  void declare_inlines(Flags& flags, bool sink_drops_them = false);
  // For a command that will write to `output`.
  void protect_from(const std::string& output) { files_.protect_from(output); }

  // Streams the samples that pass the filters to `sink`, which may be null.
  void read(SampleSink* sink) { read(sink, nullptr); }
  // The same, but sooner: equal samples are added up before the filters and the search for lines see them.
  void read_sums(Tally& tally);

  const ReadOptions& options() const { return options_; }
  bool wants_inlines() const { return !no_inline_; }
  // As the user gave it, or else the default.
  std::string path() const;
  const Profile& profile() const { return profile_; }
  // For a command that stores it with only some of the samples.
  Quality& quality() { return profile_.quality; }
  // Known after read(). The totals are of all samples, filtered or not.
  const Totals& totals() const { return totals_; }
  uint64_t matched() const { return matched_; }
  std::string_view format() const { return format_; }
  // Looks in the binaries that the flags lead to. It may be used during read(), and must not outlive this.
  LineFinder line_finder() const;
  LabelFinder label_finder() const { return files_.label_finder(); }
  // The binaries that the flags lead to and, after read(), the file's archive: for Annotator::Options.
  std::shared_ptr<ProfileCode> code() const;
  // On a terminal, once the work has proved long. Empty text clears it.
  void show_progress(std::string_view text) const;

 private:
  struct Helpers;

  void read(SampleSink* sink, Tally* early);
  Helpers& helpers() const;

  std::string path_;
  std::vector<std::string> paths_;
  ReadOptions options_;
  FilterFlags filter_;
  Profile profile_;
  Profile as_read_;  // Before inlined frames were added or dropped.
  ProfileFiles files_;
  Totals totals_;
  uint64_t matched_ = 0;
  std::string_view format_;
  bool adds_inlines_ = false;
  bool no_inline_ = false;
  bool sink_drops_inlines_ = false;
  std::optional<uint64_t> server_time_limit_;
  mutable std::shared_ptr<Helpers> helpers_;  // Made on first use, when the flags are known.
};

}  // namespace stipple
