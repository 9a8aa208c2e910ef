#pragma once

#include <algorithm>
#include <vector>

#include "model/sample.h"

namespace stipple {

// Adds up the samples of each event, and passes them on if there is anywhere to.
class Totals final : public SampleSink {
 public:
  // `next` must outlive the last sample.
  void pass_to(SampleSink& next) { next_ = &next; }

  void add(const Sample& sample) override {
    if (index_of(sample.event) >= events_.size()) events_.resize(index_of(sample.event) + 1);
    events_[index_of(sample.event)] += Weight::of(sample);
    samples_ += sample.count;
    if (sample.time != 0) first_time_ = std::min(first_time_, sample.time);
    last_time_ = std::max(last_time_, sample.time);
    if (next_ != nullptr) next_->add(sample);
  }

  uint64_t samples() const { return samples_; }
  Weight of(EventId event) const { return index_of(event) < events_.size() ? events_[index_of(event)] : Weight{}; }
  // How long the recording ran or, if it does not say, how long its samples span.
  uint64_t duration(const Origin& origin) const {
    const uint64_t start = origin.start_time != 0 ? std::min(origin.start_time, first_time_) : first_time_;
    return start == UINT64_MAX ? origin.end_time : std::max({origin.end_time, last_time_, start}) - start;
  }

 private:
  SampleSink* next_ = nullptr;
  std::vector<Weight> events_;
  uint64_t samples_ = 0;
  uint64_t first_time_ = UINT64_MAX;
  uint64_t last_time_ = 0;
};

}  // namespace stipple
