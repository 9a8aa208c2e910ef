#pragma once

#include <tuple>
#include <vector>

#include "formats/numbering.h"
#include "model/sample.h"

namespace stipple {

// Adds up samples by event, thread and stack, for the formats that keep no single samples.
class StackWeights {
 public:
  void add(const Sample& sample) {
    const uint32_t number = keys_({sample.event, sample.thread, sample.stack});
    if (number == weights_.size()) weights_.emplace_back();
    weights_[number] += Weight::of(sample);
  }

  // Calls visit(EventId, ThreadId, StackId, Weight), in the same order on every run.
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < weights_.size(); ++i) {
      const auto& [event, thread, stack] = keys_.keys()[i];
      visit(event, thread, stack, weights_[i]);
    }
  }

 private:
  Numbering<std::tuple<EventId, ThreadId, StackId>> keys_;
  std::vector<Weight> weights_;
};

}  // namespace stipple
