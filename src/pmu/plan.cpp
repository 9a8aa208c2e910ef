#include "pmu/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "pmu/group_planner.h"

namespace stipple {
namespace {

// As in perf. Nearly every load takes a few cycles, and samples of those would crowd out the slow ones.
constexpr uint64_t kDefaultLoadLatency = 30;

// Events that do not fit on their unit together all open, and then miss part of the time with no record to tell of it.
void note_turns(const SamplingSite& site, Plan& plan) {
  std::map<std::pair<Backend, std::string>, std::vector<PlannedEvent>> units;
  for (PlannedEvent event : plan.events) {
    if (event.backend == Backend::kSoftware) continue;
    event.attribute.pinned = 0;
    const bool has_counters = event.backend < Backend::kIbsOp;
    units[has_counters ? std::pair(Backend::kCounter, event.pmu) : std::pair(event.backend, "")].push_back(event);
  }
  for (const auto& [unit, events] : units) {
    if (reported_events(events).size() < 2) continue;
    if (unit.first == Backend::kCounter && (!site.trial || site.trial(events) == 0)) continue;
    plan.notes.emplace_back(
        "These events do not fit on the hardware at once and take turns, so each misses part of the time: shares "
        "hold for steady work, but totals are too low.");
    return;
  }
}

Plan plan_named(const std::vector<std::string>& events, const SamplingRequest& request, const SamplingSite& site,
                Purpose purpose = Purpose::kSample) {
  Plan plan;
  for (const std::string& text : events) {
    for (const EventGroup& group : parse_events(text)) plan_group(group, {request, site, purpose}, plan);
  }
  return plan;
}

Plan with_first_note(Plan plan, std::string note) {
  plan.notes.insert(plan.notes.begin(), std::move(note));
  return plan;
}

bool cores_have(const Machine& machine, std::string_view event) {
  return std::ranges::any_of(machine.cores(), [&](const Pmu* core) { return core->event(event).has_value(); });
}

Plan plan_cycles(const SamplingRequest& request, const SamplingSite& site) {
  Plan plan = plan_named({"cycles/name=cycles/P"}, request, site);
  const auto all_are = [&](Backend backend) {
    return std::ranges::all_of(plan.events, [&](const PlannedEvent& event) { return event.backend == backend; });
  };
  const char* source = all_are(Backend::kPebs)     ? "precise cycles (Intel PEBS), the best source there is"
                       : all_are(Backend::kIbsOp)  ? "precise cycles (AMD IBS), the best source there is"
                       : all_are(Backend::kCpumSf) ? "cycles (the s390 sampling facility)"
                                                   : "cycles";
  const char* where = plan.events.size() > 1 ? ", on every kind of core, weighted by period" : "";
  return with_first_note(std::move(plan), fmt::format("Sampled with {}{}.", source, where));
}

Plan plan_best(const SamplingRequest& request, const SamplingSite& site) {
  // Most virtual machines end here, and are spared the cost of a first exception.
  std::string reason = kNoCounters;
  try {
    if (!site.machine.cores().empty()) return plan_cycles(request, site);
  } catch (const Unavailable& refusal) {
    reason = "cycles cannot be sampled: " + refusal.reason;
  }
  return with_first_note(plan_named({"cpu-clock"}, request, site),
                         fmt::format("Sampled with the timer (cpu-clock), as {}.", reason));
}

Plan plan_branches(const SamplingRequest& request, const SamplingSite& site) {
  try {
    return plan_cycles(request, site);
  } catch (const Unavailable& refusal) {
    // IBS takes whatever micro-op comes, so it cannot keep to some kinds of branch.
    if (site.machine.pmu("ibs_op") == nullptr || request.branch_kinds() != PERF_SAMPLE_BRANCH_ANY) {
      throw Unavailable("branch stacks", refusal.reason);
    }
    SamplingRequest without_stacks = request;
    without_stacks.branches = false;
    without_stacks.branch_filter = 0;
    return with_first_note(
        plan_named({"ibs_op"}, without_stacks, site),
        fmt::format("Sampled with AMD IBS, which tells the outcome of each sampled branch, as {}.", refusal.reason));
  }
}

Plan plan_memory(const SamplingRequest& request, const SamplingSite& site) {
  std::string reason =
      site.machine.cores().empty() ? kNoCounters : "this machine's PMU has neither Intel PEBS nor AMD IBS";
  try {
    if (cores_have(site.machine, "mem-loads")) {
      SamplingRequest slow_loads = request;
      if (request.load_latency == 0) slow_loads.load_latency = kDefaultLoadLatency;
      const bool has_stores = cores_have(site.machine, "mem-stores");
      return with_first_note(plan_named({has_stores ? "mem-loads,mem-stores" : "mem-loads"}, slow_loads, site),
                             fmt::format("Sampled with Intel PEBS: loads of over {} cycles{}.", slow_loads.load_latency,
                                         has_stores ? ", and stores" : "; this processor cannot sample stores"));
    }
    if (site.machine.pmu("ibs_op") != nullptr) {
      return with_first_note(plan_named({"ibs_op"}, request, site),
                             "Sampled with AMD IBS, which takes micro-ops of all kinds; only loads and stores have "
                             "an address.");
    }
  } catch (const Unavailable& refusal) {
    reason = refusal.reason;
  }
  throw Unavailable("--mem",
                    reason + ". The addresses of page faults can be sampled everywhere: use '--mem -e page-faults'");
}

Plan plan_aborts(const SamplingRequest& request, const SamplingSite& site) {
  if (!cores_have(site.machine, "tx-abort")) {
    throw Unavailable("--transaction",
                      site.machine.cores().empty() ? kNoCounters : "this processor has no TSX, or has it switched off");
  }
  return with_first_note(plan_named({"tx-abort"}, request, site), "Sampled with Intel PEBS: aborts of transactions.");
}

Plan plan_usual_counts(const SamplingRequest& request, const SamplingSite& site) {
  Plan plan;
  std::vector<std::pair<std::string, std::string>> left_out;  // A reason, and the events that it holds for.
  for (const char* name : {"task-clock", "context-switches", "cpu-migrations", "page-faults", "cycles", "instructions",
                           "branches", "branch-misses"}) {
    try {
      plan_group({{.label = name, .name = name}}, {request, site, Purpose::kCount}, plan);
    } catch (const Unavailable& refusal) {
      if (left_out.empty() || left_out.back().first != refusal.reason) left_out.emplace_back(refusal.reason, "");
      left_out.back().second += (left_out.back().second.empty() ? "" : ", ") + std::string(name);
    }
  }
  for (const auto& [reason, names] : left_out) plan.notes.push_back(fmt::format("Left out {}: {}.", names, reason));
  return plan;
}

void check_modes(const SamplingRequest& request, const SamplingSite& site) {
  if (request.kernel_only && !site.limits.may_sample_kernel) throw Error("--all-kernel {}", kNeedsKernelPermission);
}

}  // namespace

uint64_t PlannedEvent::expected_rate() const {
  constexpr uint64_t kFastCore = 4'000'000'000;
  constexpr uint64_t kFastest = 100'000;
  constexpr uint64_t kFaultsPerSecond = 64'000;
  if (auxiliary) return 0;
  // Threads may switch at any rate. This one makes the rings as large as they get.
  if (event.name == Event::kWaiting) return has_stacks ? 4 * kDefaultFrequency : 0;
  if (attribute.freq) return attribute.sample_freq;
  if (event.is_time()) return kSecond / attribute.sample_period + 1;
  const bool counts_cycles = backend == Backend::kIbsOp || backend == Backend::kCpumSf ||
                             (attribute.type == PERF_TYPE_HARDWARE && static_cast<uint32_t>(attribute.config) == 0);
  if (counts_cycles) return std::min<uint64_t>(kFastCore / attribute.sample_period + 1, kFastest);
  // Page faults come faster yet, but a higher figure would cost stack window.
  const bool is_faults = backend == Backend::kSoftware && (attribute.sample_type & PERF_SAMPLE_ADDR) != 0;
  if (is_faults) return std::max<uint64_t>(kFaultsPerSecond / attribute.sample_period, kDefaultFrequency);
  // How often anything else ticks is not known beforehand.
  return 4 * kDefaultFrequency;
}

std::vector<Event> reported_events(std::span<const PlannedEvent> plan) {
  std::vector<Event> events;
  for (const PlannedEvent& planned : plan) {
    if (!planned.auxiliary && std::ranges::count(events, planned.event) == 0) events.push_back(planned.event);
  }
  return events;
}

EventId reported_as(std::span<const PlannedEvent> plan, size_t index) {
  const std::vector<Event> events = reported_events(plan);
  return static_cast<EventId>(plan[index].auxiliary ? 0
                                                    : std::ranges::find(events, plan[index].event) - events.begin());
}

Plan plan_sampling(const SamplingRequest& request, const SamplingSite& site) {
  check_modes(request, site);
  if (request.load_latency != 0 && !request.memory) throw UsageError("--ldlat needs --mem");
  if (!request.events.empty()) {
    Plan plan = plan_named(request.events, request, site);
    if (reported_events(plan.events).empty()) throw UsageError("mem-loads-aux is only a leader for mem-loads");
    note_turns(site, plan);
    return plan;
  }
  if (request.memory && request.transactions) throw UsageError("--mem and --transaction together need -e");
  if (request.memory) return plan_memory(request, site);
  if (request.transactions) return plan_aborts(request, site);
  return request.branch_kinds() != 0 ? plan_branches(request, site) : plan_best(request, site);
}

Plan plan_counting(const SamplingRequest& request, const SamplingSite& site) {
  check_modes(request, site);
  return request.events.empty() ? plan_usual_counts(request, site)
                                : plan_named(request.events, request, site, Purpose::kCount);
}

}  // namespace stipple
