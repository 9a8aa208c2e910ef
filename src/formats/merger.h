// Reads many profiles, of any formats, as one.
//
// What always holds: every sample keeps its own period, so files of different rates add up rightly, and threads of
// files with different labels never share a row. The merged clock is the date; if a file has none, the files are laid
// end to end instead. Samples come file by file, so their times go back where files overlap.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "formats/merge_plan.h"
#include "model/labels.h"

namespace stipple {

class Merger {
 public:
  // `profile` is empty.
  explicit Merger(Profile& profile) : profile_(profile) {}

  // Streams the samples within `range` to `sink`, and returns the files' format. Throws if no file reaches into it.
  // One whole file is read just as it is.
  std::string_view read(const std::vector<ProfileFile>& files, const DateRange& range, ReadOptions options,
                        SampleSink& sink);
  // It may be asked during read().
  const Facts& labels_of(ThreadId thread) const {
    return thread_labels_.empty() ? profile_.origin.facts : *thread_labels_[index_of(thread)];
  }

 private:
  class PartSink;

  // The threads of all files with the same labels.
  struct Source {
    Profile rows;
    std::vector<ThreadId> merged;  // For each of those rows.
  };
  using Sources = std::map<Facts, Source>;

  ThreadId merged_thread(Sources::value_type& source, const Thread& thread);
  EventId merged_event(const Profile& part, EventId event);
  // Returns false, with a note, for a sample that would make the sums wrap around.
  bool make_room(const Sample& sample);
  void add_quality(const Quality& quality, const std::string& path);

  Profile& profile_;
  Sources sources_;
  std::vector<const Facts*> thread_labels_;
  Weight total_;
  bool overflowed_ = false;
};

}  // namespace stipple
