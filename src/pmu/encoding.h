// Finds the numbers that an event's name or terms stand for on one machine.
#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "base/error.h"
#include "pmu/event_syntax.h"
#include "pmu/machine.h"
#include "pmu/vendor_events.h"

namespace stipple {

// An event is well formed, but this machine, its kernel or this user's rights do not allow it.
class Unavailable : public Error {
 public:
  Unavailable(const std::string& event, const std::string& why) : Error("cannot use {}: {}", event, why), reason(why) {}
  std::string reason;
};

constexpr const char* kNoCounters = "this machine has no hardware counters";

struct Encoding {
  perf_event_attr attribute{};  // Only its type and its config words.
  const Pmu* pmu = nullptr;     // Null for the kernel's software events.
  std::string name;             // The usual spelling, if the event was given by a name that has one.
  double scale = 1;
  std::string unit;
};

// One encoding for each PMU that takes the event: several on a hybrid CPU. Throws UsageError or Unavailable.
std::vector<Encoding> encode_event(const EventSpec& spec, const Machine& machine);

Processor processor_of(const Machine& machine);

// Why the machine lacks hardware events or their makers' names. Empty if it has both.
std::string why_events_are_missing(const Machine& machine);

}  // namespace stipple
