#include "pmu/group_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "pmu/pmu_rules.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

// The name as the user wrote it, but in the usual spelling where there is one.
std::string name_of(const EventSpec& spec, const Encoding& encoding) {
  const bool respell = !encoding.name.empty() && !spec.name.empty();
  return respell ? encoding.name + spec.label.substr(spec.name.size()) : spec.label;
}

void set_modes(const EventSpec& spec, const Planning& planning, Candidate& candidate) {
  const Modifiers& modifiers = spec.modifiers;
  const SamplingRequest& request = planning.request;
  const bool permitted = planning.site.limits.may_sample_kernel;
  const bool named = modifiers.names_modes();
  if (modifiers.kernel && !permitted) candidate.refuse(std::string("it ") + kNeedsKernelPermission);
  perf_event_attr& attribute = candidate.planned.attribute;
  attribute.exclude_user = request.kernel_only || (named && !modifiers.user);
  attribute.exclude_kernel = request.user_only || !permitted || (named && !modifiers.kernel);
  // Several PMUs refuse any filter, so there is none unless one is needed.
  attribute.exclude_hv = (attribute.exclude_user || attribute.exclude_kernel || named) && !modifiers.hypervisor;
  if (attribute.exclude_user && attribute.exclude_kernel && attribute.exclude_hv) {
    throw UsageError("{} with {} leaves nothing", spec.label, request.user_only ? "--all-user" : "--all-kernel");
  }
  attribute.exclude_guest = modifiers.host && !modifiers.guest;
  attribute.exclude_host = modifiers.guest && !modifiers.host;
  attribute.exclude_idle = modifiers.not_idle;
  attribute.pinned = modifiers.pinned;
  // For a timer, the verdict has the time that this costs.
  if (!permitted && !named && !request.user_only && !candidate.planned.event.is_time()) {
    candidate.notes.push_back(fmt::format("Events in kernel code are left out: that {}.", kNeedsKernelPermission));
  }
}

void set_rate(const EventSpec& spec, const Planning& planning, Candidate& candidate) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const bool has_own = spec.period != 0 || spec.frequency != 0;
  const uint64_t period = has_own ? spec.period : planning.request.period;
  const uint64_t frequency = has_own ? spec.frequency : planning.request.frequency;
  candidate.has_rate = period != 0 || frequency != 0;
  attribute.freq = period == 0;
  attribute.sample_period = period != 0 ? period : frequency != 0 ? frequency : kDefaultFrequency;
  if (attribute.freq && attribute.sample_freq > planning.site.limits.max_frequency) {
    throw Error("{} Hz is above the kernel's limit of {}; lower -F, or raise kernel.perf_event_max_sample_rate",
                uint64_t{attribute.sample_freq}, planning.site.limits.max_frequency);
  }
}

Candidate candidate_for(const EventSpec& spec, const Encoding& encoding, const Planning& planning) {
  const perf_event_attr& attribute = encoding.attribute;
  const bool is_clock = attribute.type == PERF_TYPE_SOFTWARE &&
                        (attribute.config == PERF_COUNT_SW_CPU_CLOCK || attribute.config == PERF_COUNT_SW_TASK_CLOCK);
  Candidate candidate{.planned = {.event = {name_of(spec, encoding), encoding.unit},
                                  .attribute = attribute,
                                  .pmu = encoding.pmu != nullptr ? encoding.pmu->name() : "software",
                                  .shared = encoding.pmu != nullptr && encoding.pmu->is_shared(),
                                  .scale = encoding.scale},
                      .pmu = encoding.pmu};
  if (is_clock) candidate.planned.event.unit = Event::kNanoseconds;
  set_modes(spec, planning, candidate);
  candidate.has_latency =
      std::ranges::any_of(spec.terms, [](const Term& term) { return same_name(term.name, "ldlat"); });
  if (planning.samples()) set_rate(spec, planning, candidate);
  return candidate;
}

// Gives up a field that this kernel may lack or forbid, where another does nearly as well. False if there is none left.
bool simplify(perf_event_attr& attribute, int error) {
  if (error == EINVAL && (attribute.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) != 0) {  // Since Linux 5.12.
    attribute.sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
    return true;
  }
  if (error == EPERM && (attribute.sample_type & PERF_SAMPLE_REGS_INTR) != 0) {  // Kernel lockdown.
    attribute.sample_type ^= PERF_SAMPLE_REGS_INTR;
    attribute.sample_regs_intr = 0;
    return true;
  }
  return false;
}

// The events of one group on one PMU.
class GroupBuilder {
 public:
  GroupBuilder(const Planning& planning, std::string cpus, std::vector<std::string>& notes)
      : planning_(planning), cpus_(std::move(cpus)), notes_(notes) {}

  // Steps down from the highest precision that is wanted to the lowest that is acceptable.
  void add(const Candidate& candidate, const Modifiers& modifiers) {
    const bool is_ibs = candidate.planned.pmu.starts_with("ibs_");
    // A count has no address to be precise about, and IBS is always precise.
    if (!planning_.samples() || is_ibs) return add_at(candidate, 0);
    const unsigned highest = highest_precision(candidate, planning_.site.machine);
    const unsigned lowest = std::max(modifiers.precision, needs_pebs(candidate, planning_.request) ? 1U : 0U);
    std::string reason = highest == 0 ? fmt::format("{} cannot sample it precisely", candidate.planned.pmu)
                                      : fmt::format("its highest precision here is :{:p<{}}", "", highest);
    if (lowest > highest) candidate.refuse(reason);
    const bool seeks = modifiers.most_precise || lowest > modifiers.precision;
    for (unsigned level = seeks ? highest : lowest; level > lowest; --level) {
      try {
        return add_at(candidate, level);
      } catch (const Unavailable& refusal) {
        reason = refusal.reason;
      }
    }
    add_at(candidate, lowest);
    if (seeks && lowest == 0 && events_.back().backend == Backend::kCounter && !events_.back().auxiliary) {
      notes_.push_back(
          fmt::format("A sample of {} may land some instructions late, as {}.", candidate.planned.event.name, reason));
    }
  }

  const std::vector<PlannedEvent>& events() const { return events_; }

 private:
  void add_at(Candidate candidate, unsigned precision) {
    candidate.planned.attribute.precise_ip = precision & 3;
    apply_pmu_rules(candidate, planning_);
    std::vector<PlannedEvent> group = events_;
    const auto same_unit = [&](const PlannedEvent& other) { return other.backend == candidate.planned.backend; };
    if (candidate.planned.backend >= Backend::kIbsOp && std::ranges::any_of(group, same_unit)) {
      candidate.refuse("a CPU has one such sampling unit, so a group cannot hold two of its events");
    }
    const auto leader = auxiliary_leader(candidate, planning_.site.machine);
    if (leader && std::ranges::none_of(group, &PlannedEvent::auxiliary)) group.insert(group.begin(), *leader);
    group.push_back(candidate.planned);
    for (PlannedEvent& member : group) {
      member.cpus = cpus_;
      member.joins_group = &member != &group.front();
      // Only a leader can be pinned, and then its whole group is.
      if (member.joins_group && member.attribute.pinned) {
        member.attribute.pinned = 0;
        group.front().attribute.pinned = 1;
      }
    }
    try_out(group, candidate);
    events_ = std::move(group);
    notes_.insert(notes_.end(), candidate.notes.begin(), candidate.notes.end());
  }

  void try_out(std::vector<PlannedEvent>& group, const Candidate& candidate) const {
    const SamplingSite& site = planning_.site;
    // Every kernel has the software events that have names.
    if (!site.trial || (group.size() == 1 && candidate.pmu == nullptr)) return;
    for (int error = site.trial(group); error != 0; error = site.trial(group)) {
      if (!simplify(group.back().attribute, error)) candidate.refuse(explain_refusal(error, group.back(), site));
    }
  }

  const Planning& planning_;
  std::string cpus_;
  std::vector<std::string>& notes_;
  std::vector<PlannedEvent> events_;
};

bool is_software(const std::vector<Encoding>& encodings) {
  return encodings.front().attribute.type == PERF_TYPE_SOFTWARE;
}

// The PMUs to open the group on: those that all its hardware events have. One null for software events alone.
std::vector<const Pmu*> common_pmus(const EventGroup& group, const std::vector<std::vector<Encoding>>& members) {
  const auto first = std::ranges::find_if_not(members, is_software);
  if (first == members.end()) return {nullptr};
  std::vector<const Pmu*> pmus;
  for (const Encoding& encoding : *first) {
    const auto has_it = [&](const std::vector<Encoding>& member) {
      return is_software(member) || std::ranges::count(member, encoding.pmu, &Encoding::pmu) > 0;
    };
    if (std::ranges::all_of(members, has_it)) pmus.push_back(encoding.pmu);
  }
  if (pmus.empty())
    throw UsageError("the group of {} mixes PMUs, which the kernel does not allow", group.front().label);
  return pmus;
}

}  // namespace

void plan_group(const EventGroup& group, const Planning& planning, Plan& plan) {
  const Machine& machine = planning.site.machine;
  std::vector<std::vector<Encoding>> members;
  std::vector<std::string> names;
  for (const PlannedEvent& earlier : plan.events) {
    if (!earlier.auxiliary) names.push_back(earlier.event.name);
  }
  for (const EventSpec& spec : group) {
    members.push_back(encode_event(spec, machine));
    const std::string name = name_of(spec, members.back().front());
    if (std::ranges::count(names, name) > 0) {
      throw UsageError("{} is named twice; tell them apart with a name, as in cycles/name=second/", name);
    }
    names.push_back(name);
  }

  const std::vector<const Pmu*> pmus = common_pmus(group, members);
  const std::vector<const Pmu*> cores = pmus.front() != nullptr ? machine.cores() : std::vector<const Pmu*>();
  const bool misses_cores = std::ranges::count(cores, pmus.front()) > 0 && pmus.size() < cores.size();
  Plan grown = plan;
  std::vector<std::string> notes;
  for (const Pmu* pmu : pmus) {
    GroupBuilder builder(planning, pmu != nullptr ? pmu->cpus() : "", notes);
    for (size_t i = 0; i < group.size(); ++i) {
      const Encoding& encoding =
          is_software(members[i]) ? members[i].front() : *std::ranges::find(members[i], pmu, &Encoding::pmu);
      builder.add(candidate_for(group[i], encoding, planning), group[i].modifiers);
    }
    for (const PlannedEvent& event : builder.events()) {
      grown.events.push_back(event);
      grown.events.back().misses_cores = misses_cores;
      if (!misses_cores || event.auxiliary) continue;
      notes.push_back(fmt::format("{} is on CPUs {}, and not on every kind of core.", event.event.name, event.cpus));
    }
  }
  for (std::string& note : notes) {
    if (std::ranges::count(grown.notes, note) == 0) grown.notes.push_back(std::move(note));
  }
  plan = std::move(grown);
}

}  // namespace stipple
