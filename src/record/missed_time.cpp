#include "record/missed_time.h"

#include <algorithm>

namespace stipple {

void count_missed_time(const Coverage& coverage, Quality& quality) {
  quality[Counter::kJobCpuTime] = coverage.job_time;
  uint64_t missed = coverage.job_time - std::min(coverage.sampled_time, coverage.job_time);
  const auto charge = [&](Counter cause, uint64_t most) {
    quality[cause] += std::min(missed, most);
    missed -= std::min(missed, most);
  };
  charge(Counter::kMissedLost, quality.total(Shortfall::kLost) * coverage.period);
  if (coverage.exclusion && coverage.excluded_time) charge(*coverage.exclusion, *coverage.excluded_time);
  charge(coverage.per_thread ? Counter::kMissedShortLives : Counter::kMissedLastPeriod,
         coverage.open_periods * coverage.period);
  if (quality[Counter::kThrottled] > 0) charge(Counter::kMissedLost, missed);
  // The kernel splits CPU time between the modes by sampling it, too, so the excluded mode gets the benefit of doubt.
  charge(coverage.exclusion.value_or(Counter::kMissedOther), missed);
}

}  // namespace stipple
