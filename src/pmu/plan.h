// Turns the events that a user asks for into what the kernel is asked for. It makes no system call.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/profile.h"

namespace stipple {

constexpr uint64_t kDefaultFrequency = 999;

struct SamplingRequest {
  std::vector<std::string> events;  // Empty for the default.
  uint64_t frequency = 0;           // At most one of these two is set.
  uint64_t period = 0;
  bool user_only = false;
  bool kernel_only = false;
};

// What the kernel grants this user.
struct SamplingLimits {
  bool may_sample_kernel = false;
  uint64_t max_frequency = UINT64_MAX;
};

struct PlannedEvent {
  Event event;
  // What is counted, how often, and in which modes. Capture adds what goes into a sample.
  perf_event_attr attribute{};

  // The samples a second to expect from one busy CPU.
  uint64_t expected_rate() const;
};

std::vector<PlannedEvent> plan_events(const SamplingRequest& request, const SamplingLimits& limits);

}  // namespace stipple
