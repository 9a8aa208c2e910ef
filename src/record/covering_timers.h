// The timers whose samples tell how much of the job's CPU time a recording has covered.
#pragma once

#include <algorithm>
#include <vector>

#include "model/sample.h"
#include "pmu/plan.h"

namespace stipple {

// Among those that run all the time and on every CPU: one for both modes, or else one for each mode that has any.
inline std::vector<size_t> covering_timers(const std::vector<PlannedEvent>& plan) {
  std::vector<size_t> timers;
  for (size_t i = 0; i < plan.size(); ++i) {
    const bool grouped = plan[i].joins_group || (i + 1 < plan.size() && plan[i + 1].joins_group);
    if (!plan[i].event.is_time() || plan[i].event.name == Event::kWaiting || grouped) continue;
    const perf_event_attr& attribute = plan[i].attribute;
    if (!attribute.exclude_kernel && !attribute.exclude_user) return {i};
    const auto has_same_mode = [&](size_t other) {
      return plan[other].attribute.exclude_user == attribute.exclude_user;
    };
    if (std::ranges::none_of(timers, has_same_mode)) timers.push_back(i);
  }
  return timers;
}

// Adds up the periods of those timers on their way to the sink.
class TimeCounter final : public SampleSink {
 public:
  TimeCounter(SampleSink& next, const std::vector<PlannedEvent>& plan) : next_(next) {
    for (const size_t timer : covering_timers(plan)) events_.push_back(reported_as(plan, timer));
  }

  void add(const Sample& sample) override {
    if (std::ranges::count(events_, sample.event) != 0) total_ += sample.period;
    next_.add(sample);
  }
  uint64_t total() const { return total_; }

 private:
  SampleSink& next_;
  std::vector<EventId> events_;
  uint64_t total_ = 0;
};

}  // namespace stipple
