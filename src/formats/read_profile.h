#pragma once

#include <string>
#include <string_view>

#include "formats/reader.h"

namespace stipple {

// Reads the file or directory at `path`, or standard input for "-", gzipped or not, into an empty `profile`, and
// streams its samples to `sink`. Returns the name of its format, which is told by its contents.
//
// A damaged file yields all that comes before the damage, and a note with its offset. A file with nothing usable
// throws.
std::string_view read_profile(const std::string& path, const ReadOptions& options, Profile& profile, SampleSink& sink);

// Whether `path` is a directory that is one profile, as perf and OProfile make them.
bool is_profile_directory(const std::string& path);

}  // namespace stipple
