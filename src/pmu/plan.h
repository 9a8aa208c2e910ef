// Turns the events that a user asks for into what the kernel is asked for. It opens nothing itself: a Trial tells it
// what the kernel takes, so the same code plans for machines that are not at hand.
//
// What always holds: an event that the user named is planned as named or not at all, and whatever the planner chose or
// changed is told in a note.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/profile.h"

namespace stipple {

class Machine;

constexpr uint64_t kDefaultFrequency = 999;

struct SamplingRequest {
  std::vector<std::string> events;  // Each is what follows one -e. None for the best that the machine has.
  uint64_t frequency = 0;           // At most one of these two is set.
  uint64_t period = 0;
  bool user_only = false;
  bool kernel_only = false;
  bool memory = false;         // Samples carry a data address, its source and its latency.
  uint64_t load_latency = 0;   // With `memory`, only loads that take more cycles than this.
  bool branches = false;       // Samples carry the last taken branches.
  uint64_t branch_filter = 0;  // The same for some PERF_SAMPLE_BRANCH_* kinds.
  bool transactions = false;   // Samples carry the cause and the cost of a TSX abort.

  // 0 for no branch stacks.
  uint64_t branch_kinds() const { return branch_filter | (branches ? PERF_SAMPLE_BRANCH_ANY : 0); }
};

// What the kernel grants this user.
struct SamplingLimits {
  bool may_sample_kernel = false;
  uint64_t max_frequency = UINT64_MAX;
};

enum class Backend : uint8_t { kSoftware, kCounter, kPebs, kIbsOp, kIbsFetch, kCpumSf };

// One event on one PMU. Those with an equal `event`, as on the core types of a hybrid CPU, are reported as one.
struct PlannedEvent {
  Event event;
  // What is counted, how often, in which modes and with which details. Capture adds identity, time and stacks.
  perf_event_attr attribute{};
  Backend backend = Backend::kSoftware;
  std::string pmu;
  std::string cpus;          // A list such as "0-3,8"; empty for all.
  bool joins_group = false;  // Its leader is the last event before it that joins none.
  bool auxiliary = false;    // The hardware needs it in the group, and it means nothing.
  bool has_stacks = true;
  bool shared = false;        // Its PMU serves a package or a device, not a thread.
  bool misses_cores = false;  // Some kind of core does not have this event.
  double scale = 1;           // A count times this is in the event's unit.

  bool is_ibs() const { return backend == Backend::kIbsOp || backend == Backend::kIbsFetch; }
  // The samples a second to expect from one busy CPU.
  uint64_t expected_rate() const;
};

struct Plan {
  std::vector<PlannedEvent> events;
  std::vector<std::string> notes;  // Sentences for the verdict.
};

// The events that a profile of this plan has, in the order of their ids.
std::vector<Event> reported_events(std::span<const PlannedEvent> plan);
// The id among those of `plan[index]`. It means nothing for an auxiliary event.
EventId reported_as(std::span<const PlannedEvent> plan, size_t index);

// Opens a group, leader first, and closes it again. Returns the errno with which the kernel refuses, or 0.
using Trial = std::function<int(std::span<const PlannedEvent>)>;

// Where a plan is to run.
struct SamplingSite {
  const Machine& machine;
  SamplingLimits limits;
  Trial trial;              // Without one, whatever the PMUs' own rules allow is taken to work.
  bool whole_cpus = false;  // The events watch CPUs, not threads or a cgroup.
};

// Both throw UsageError for a request that is wrong anywhere, and Error for one that cannot be met here.
Plan plan_sampling(const SamplingRequest& request, const SamplingSite& site);
// Of the request it takes the events and the modes.
Plan plan_counting(const SamplingRequest& request, const SamplingSite& site);

}  // namespace stipple
