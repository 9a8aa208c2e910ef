// Probes and their names. A timer is made when it is first named, and each spelling is a probe of its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "probes/expression.h"

namespace stipple::probes {

constexpr uint64_t kShortestInterval = 200'000;

struct Probe {
  enum class Kind : uint8_t { kBegin, kEnd, kError, kProfile, kTick };

  Kind kind = Kind::kBegin;
  std::string name;
  uint64_t interval = 0;        // Of a timer.
  std::vector<size_t> clauses;  // Those that it runs, in order. It is enabled if there are any.
  bool reads_sample = false;    // A clause asks what was running.
  bool only_aggregates = true;  // So that many equal firings can be run as one.

  std::string_view provider() const { return interval == 0 ? "dtrace" : "profile"; }
};

// The probes that exist before any is named. The first three are BEGIN, END and ERROR.
std::vector<Probe> default_probes();
constexpr size_t kBeginProbe = 0;
constexpr size_t kEndProbe = 1;
constexpr size_t kErrorProbe = 2;

// Finds the probes for a description such as "profile:::tick-1s" or "tick-*", and adds a timer that is new.
// Throws if there is none, with the reason.
std::vector<size_t> match_probes(std::string_view description, const Position& position, std::vector<Probe>& probes);

}  // namespace stipple::probes
