// Plans one group of named events: on every PMU that it needs, as precisely as is asked for and granted.
#pragma once

#include "pmu/encoding.h"
#include "pmu/event_syntax.h"
#include "pmu/plan.h"

namespace stipple {

enum class Purpose : uint8_t { kSample, kCount };

struct Planning {
  const SamplingRequest& request;
  const SamplingSite& site;
  Purpose purpose;

  bool samples() const { return purpose == Purpose::kSample; }
};

constexpr const char* kNeedsKernelPermission =
    "needs permission to sample the kernel; run as root, or 'sudo sysctl kernel.perf_event_paranoid=1'";

// Adds the group to `plan`, or throws and leaves it as it is.
void plan_group(const EventGroup& group, const Planning& planning, Plan& plan);

}  // namespace stipple
