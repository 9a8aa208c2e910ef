// The timer whose samples tell how much of the job's CPU time a recording has covered.
#pragma once

#include <vector>

#include "model/sample.h"
#include "pmu/plan.h"

namespace stipple {

// Of those that run all the time and on every CPU. The size of the plan if it has none.
inline size_t first_timer(const std::vector<PlannedEvent>& plan) {
  for (size_t i = 0; i < plan.size(); ++i) {
    const bool grouped = plan[i].joins_group || (i + 1 < plan.size() && plan[i + 1].joins_group);
    if (plan[i].event.is_time() && plan[i].event.name != Event::kWaiting && !grouped) return i;
  }
  return plan.size();
}

// Adds up the periods of one event on their way to the sink.
class TimeCounter final : public SampleSink {
 public:
  TimeCounter(SampleSink& next, size_t event) : next_(next), event_(event) {}

  void add(const Sample& sample) override {
    if (index_of(sample.event) == event_) total_ += sample.period;
    next_.add(sample);
  }
  uint64_t total() const { return total_; }

 private:
  SampleSink& next_;
  size_t event_;
  uint64_t total_ = 0;
};

}  // namespace stipple
