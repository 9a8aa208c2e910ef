// What surrounds the records in a perf.data file: the header and attributes before them, and the features behind.
#pragma once

#include <span>

#include "base/output.h"
#include "model/profile.h"

namespace stipple::perf_export {

// How the records name an event. perf keeps 0 for records that it made up itself.
constexpr uint64_t identifier_of(EventId event) { return uint64_t{index_of(event)} + 1; }

struct Contents {
  std::span<const EventId> events;
  uint64_t sample_type = 0;
  uint64_t data_size = 0;
};

// Writes `text`, cut to the length of a path, with at least one NUL and up to a multiple of 8 bytes.
void write_padded(std::string_view text, ByteWriter& bytes);

void write_front(const Profile& profile, const Contents& contents, Output& output);
void write_features(const Profile& profile, const Contents& contents, Output& output);

}  // namespace stipple::perf_export
