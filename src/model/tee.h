#pragma once

#include "model/sample.h"

namespace stipple {

// Gives each sample to two sinks.
class Tee final : public SampleSink {
 public:
  Tee(SampleSink& first, SampleSink& second) : first_(first), second_(second) {}

  void add(const Sample& sample) override {
    first_.add(sample);
    second_.add(sample);
  }

 private:
  SampleSink& first_;
  SampleSink& second_;
};

}  // namespace stipple
