// For names and places that other people may have chosen: a profiled process, the maker of a recording, or whoever
// else can write to the current folder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace stipple {

// As much of the file as it had when it was opened with open_regular_file(). Nothing if that is over `limit` bytes.
std::optional<std::string> read_regular_file(const std::string& path, uint64_t limit = 256 << 20);

// Creates the folder and those above it that are missing, for their owner alone. On failure errno says why.
bool create_private_folders(const std::string& path);

// Throws if `path` is a link or a pipe of another user's, who would then decide where the output goes.
void refuse_planted_output(const std::string& path);

}  // namespace stipple
