#pragma once

#include <span>

#include "formats/exporter.h"

namespace stipple::pprof {

struct Row {
  ThreadId thread;
  StackId stack;
  EventId event;
  Weight weight;
};

// Writes a whole file. `rows` are sorted by thread and stack, and `events`, also sorted, are those that they have.
void encode(const Profile& profile, const ExportOptions& options, std::span<const Row> rows,
            std::span<const EventId> events, uint64_t duration, Output& output);

}  // namespace stipple::pprof
