// Counting as ocount and pmcstat do it, which is more than `stipple stat` does: several targets at once, each by
// itself, and read out while they run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/target.h"
#include "pmu/counts.h"

namespace stipple::compat {

struct CountedPart {
  Target target;                    // Without a command. If it names nothing else, it is the run's command.
  std::vector<std::string> events;  // One event each.
};

struct CountingJob {
  std::vector<CountedPart> parts;
  std::vector<std::string> command;
  uint64_t duration = 0;    // Nanoseconds; 0 for no limit.
  uint64_t interval = 0;    // 0 to read only at the end.
  bool cumulative = false;  // Each reading is from the start, not from the one before.
};

// For each part, a count for each of its events, and the nanoseconds since the start.
using CountsReceiver = std::function<void(const std::vector<std::vector<Count>>& counts, uint64_t elapsed)>;

// Counts until the command or all tasks have ended, the time is up, or a signal says so. Returns the command's status.
int count_in_intervals(const CountingJob& job, const CountsReceiver& receive);

// Parses ids that commas divide. Throws UsageError.
std::vector<int32_t> parse_ids(std::string_view text);

}  // namespace stipple::compat
