// Decides, from the start of each file alone, which files a merge reads, in what order, and what describes the whole.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/reader.h"

namespace stipple {

// In nanoseconds since 1970. `until` itself is outside.
struct DateRange {
  uint64_t since = 0;
  uint64_t until = UINT64_MAX;

  bool is_all() const { return since == 0 && until == UINT64_MAX; }
  bool contains(uint64_t date) const { return date >= since && date < until; }
};

struct ProfileFile {
  std::string path;
  bool optional = false;  // It was found in a folder, so failing to read it costs only a note.
};

struct MergePlan {
  struct Part {
    ProfileFile file;
    Origin origin;  // As at its first sample.
    std::vector<Event> events;
  };

  std::vector<Part> parts;  // By date if all have one, and otherwise as given.
  bool dated = true;
  std::vector<Event> events;
  std::map<std::string, std::string> facts;
};

// Each name is a file, a pattern, or a folder that stands for the .stipple files below it, less those of
// OProfile's older sessions. No file comes twice.
std::vector<ProfileFile> find_profiles(const std::vector<std::string>& names);

// Notes in `quality` the files that it cannot read.
MergePlan plan_merge(const std::vector<ProfileFile>& files, const DateRange& range, const ReadOptions& options,
                     Quality& quality);

// The place in `merged` of one of a file's `own` events, or its size if it is not there. A file may have an event
// twice, as in two groups, and these stay apart: its second of a name and unit is the second of the merge.
size_t find_merged_event(std::span<const Event> merged, std::span<const Event> own, size_t number);

// Notes that an optional file could not be read.
void note_unread(Quality& quality, std::string_view cause);

}  // namespace stipple
