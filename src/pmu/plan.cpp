#include "pmu/plan.h"

#include <strings.h>

#include <array>

#include "base/clock.h"
#include "base/error.h"

namespace stipple {
namespace {

// The kernel's timer goes no faster, and would not say so.
constexpr uint64_t kShortestTimerPeriod = 10'000;

struct SoftwareEvent {
  const char* name;
  const char* alias;
  uint64_t config;
  bool only_in_kernel = false;
};

constexpr auto kSoftwareEvents = std::to_array<SoftwareEvent>({
    {"cpu-clock", "timer", PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", "", PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", "cs", PERF_COUNT_SW_CONTEXT_SWITCHES, true},
    {"cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS, true},
    {"alignment-faults", "", PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", "", PERF_COUNT_SW_EMULATION_FAULTS},
});

const SoftwareEvent& find_event(const std::string& name) {
  std::string known;
  for (const SoftwareEvent& event : kSoftwareEvents) {
    const bool matches = strcasecmp(name.c_str(), event.name) == 0 || strcasecmp(name.c_str(), event.alias) == 0;
    if (matches && !name.empty()) return event;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", event.name);
  }
  throw UsageError("there is no event '{}'; the events are {}", name, known);
}

PlannedEvent plan_event(const std::string& name, const SamplingRequest& request, const SamplingLimits& limits) {
  const SoftwareEvent& found = find_event(name);
  const bool is_clock = found.config == PERF_COUNT_SW_CPU_CLOCK || found.config == PERF_COUNT_SW_TASK_CLOCK;
  if ((found.only_in_kernel || request.kernel_only) && !limits.may_sample_kernel) {
    throw Error("{} needs permission to sample the kernel; run as root, or 'sudo sysctl kernel.perf_event_paranoid=1'",
                request.kernel_only ? "--all-kernel" : found.name);
  }
  if (found.only_in_kernel && request.user_only) {
    throw UsageError("{} happen only in the kernel, so --all-user would leave no samples", found.name);
  }
  if (is_clock && request.period != 0 && request.period < kShortestTimerPeriod) {
    throw UsageError("-c {} is too short: {} counts nanoseconds, and takes at least {}", request.period, found.name,
                     kShortestTimerPeriod);
  }

  PlannedEvent planned{.event = {.name = found.name, .unit = std::string(is_clock ? Event::kNanoseconds : "")}};
  perf_event_attr& attribute = planned.attribute;
  attribute.type = PERF_TYPE_SOFTWARE;
  attribute.config = found.config;
  attribute.exclude_user = request.kernel_only;
  attribute.exclude_kernel = request.user_only || !limits.may_sample_kernel;
  attribute.exclude_hv = 1;
  attribute.freq = request.period == 0;
  if (attribute.freq) {
    planned.event.frequency = request.frequency != 0 ? request.frequency : kDefaultFrequency;
    attribute.sample_freq = planned.event.frequency;
  } else {
    attribute.sample_period = request.period;
  }
  if (planned.event.frequency > limits.max_frequency) {
    throw Error("{} Hz is above the kernel's limit of {}; lower -F, or raise kernel.perf_event_max_sample_rate",
                planned.event.frequency, limits.max_frequency);
  }
  return planned;
}

}  // namespace

uint64_t PlannedEvent::expected_rate() const {
  if (attribute.freq) return attribute.sample_freq;
  // How often anything but a clock ticks is not known beforehand.
  return event.is_time() ? kSecond / attribute.sample_period + 1 : 4 * kDefaultFrequency;
}

std::vector<PlannedEvent> plan_events(const SamplingRequest& request, const SamplingLimits& limits) {
  if (request.events.empty()) return {plan_event("cpu-clock", request, limits)};
  std::vector<PlannedEvent> plan;
  plan.reserve(request.events.size());
  for (const std::string& name : request.events) plan.push_back(plan_event(name, request, limits));
  return plan;
}

}  // namespace stipple
