// pprof has a list of values for each stack, and Stipple has events, each with a count and a period.
#pragma once

#include "formats/pprof/tables.h"
#include "model/sample.h"

namespace stipple::pprof {

// Where one event is among a sample's values.
struct EventColumns {
  EventId event{};
  size_t period = 0;
  std::optional<size_t> count;
  uint64_t scale = 1;        // From the file's unit to the event's.
  uint64_t period_each = 0;  // Gives the count where no column does; 0 if each row counts as one sample.

  // Nothing if a value is negative or out of range.
  std::optional<Weight> weight_in(std::span<const uint64_t> values) const;
};

// Adds the events to `profile`, with the one that pprof would show first.
std::vector<EventColumns> add_events(const Tables& tables, Profile& profile);

}  // namespace stipple::pprof
