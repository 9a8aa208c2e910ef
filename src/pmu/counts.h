// Turns what counters read into counts. When there are more events than counters, the kernel lets them take turns, and
// a count is then an estimate: what was seen, scaled up to the whole time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pmu/plan.h"

namespace stipple {

struct Reading {
  uint64_t value = 0;
  uint64_t enabled = 0;  // The nanoseconds for which it should have counted, and those for which it did.
  uint64_t running = 0;
};

// Of one thread or one CPU, with an entry for each event of the plan. One that was not opened there is all zeros.
using Readings = std::vector<Reading>;

struct Count {
  std::optional<double> value;  // In the event's unit. Nothing if it never got a counter.
  double running = 1;           // The share of the time that was really counted.
};

// One count for each of reported_events(plan).
std::vector<Count> add_up(std::span<const PlannedEvent> plan, std::span<const Readings> readings, bool per_thread);

// All that `stipple stat` found.
struct CountedRuns {
  struct Run {
    std::vector<Count> counts;
    uint64_t elapsed = 0;
    int status = 0;
  };
  std::string target;
  std::vector<Event> events;
  std::vector<Run> runs;
  std::vector<std::string> notes;
};

// One quantity over the runs that have it.
struct Spread {
  double mean = 0;
  std::optional<double> deviation;  // The sample standard deviation, from two runs on.

  static std::optional<Spread> of(std::span<const double> values);
};

}  // namespace stipple
