#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "model/profile.h"

namespace stipple {

constexpr uint32_t kUnknownCpu = UINT32_MAX;

struct Sample {
  uint64_t time = 0;    // In nanoseconds; 0 where the source keeps none.
  uint64_t period = 1;  // How much of the event the whole row stands for, in the event's unit.
  uint64_t count = 1;   // More than 1 where the source has already added up equal samples.
  StackId stack = StackId::kEmpty;
  ThreadId thread{};
  EventId event{};
  uint32_t cpu = kUnknownCpu;
  Bytes payload;  // Further details of this sample. Valid only during the call that delivers it.
};

// What every source feeds and every consumer implements. Sinks get their Profile when they are constructed.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void add(const Sample& sample) = 0;
};

// A sum of samples.
struct Weight {
  uint64_t samples = 0;
  uint64_t period = 0;

  static Weight of(const Sample& sample) { return {sample.count, sample.period}; }
  Weight& operator+=(const Weight& other) {
    samples += other.samples;
    period += other.period;
    return *this;
  }
  bool operator==(const Weight&) const = default;
};

}  // namespace stipple
