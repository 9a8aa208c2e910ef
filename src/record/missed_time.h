#pragma once

#include <cstdint>
#include <optional>

#include "model/quality.h"

namespace stipple {

// What is known at the end of a recording with a timer. All times are in nanoseconds.
struct Coverage {
  uint64_t job_time = 0;  // The CPU time that the job used.
  uint64_t sampled_time = 0;
  uint64_t period = 0;
  // The time in the mode that was not sampled, if there is one, and why. Without a figure, it is all that is left.
  std::optional<Counter> exclusion;
  std::optional<uint64_t> excluded_time;
  // The periods that were begun and may never have ended: one for each CPU and thread, or for each CPU.
  uint64_t open_periods = 0;
  bool per_thread = true;
};

// Shares out the job's CPU time that no sample stands for among its causes, the best known first.
void count_missed_time(const Coverage& coverage, Quality& quality);

}  // namespace stipple
