#include "pmu/pmu_rules.h"

#include <algorithm>

#include "base/text.h"

namespace stipple {
namespace {

// The kernel's timer goes no faster, and would not say so.
constexpr uint64_t kShortestTimerPeriod = 10'000;

constexpr uint64_t kIntelEventAndMask = 0xffff;
constexpr uint64_t kX86InstructionPointer = 1 << 8;

constexpr uint64_t kAmdCycles = 0x76;
constexpr uint64_t kAmdMicroOps = 0xc1;

bool is_on(const Candidate& candidate, std::string_view pmu) {
  return candidate.pmu != nullptr && candidate.pmu->name() == pmu;
}

unsigned pebs_levels(const Candidate& candidate) {
  const auto text = candidate.pmu != nullptr ? candidate.pmu->capability("max_precise") : std::nullopt;
  return std::min(parse_number<unsigned>(text.value_or("")).value_or(0), 3U);
}

// Whether it is the Intel event that sysfs has under `name`, however the user wrote it.
bool is_intel_event(const Candidate& candidate, const char* name) {
  const perf_event_attr& attribute = candidate.planned.attribute;
  if (candidate.pmu == nullptr || attribute.type != candidate.pmu->type()) return false;
  const auto event = candidate.pmu->event(name);
  if (!event) return false;
  perf_event_attr known{};
  for (const Term& term : parse_terms(event->terms)) {
    candidate.pmu->set_term(known, term.name, parse_event_number(term.value.value_or("1")).value_or(0));
  }
  return ((attribute.config ^ known.config) & kIntelEventAndMask) == 0;
}

// The kernel hands these to IBS when they are to be precise.
bool can_go_to_ibs(const Candidate& candidate, const Machine& machine) {
  const perf_event_attr& attribute = candidate.planned.attribute;
  const bool raw =
      attribute.type == PERF_TYPE_RAW && (attribute.config == kAmdCycles || attribute.config == kAmdMicroOps);
  return is_on(candidate, "cpu") && (candidate.is_cycles() || raw) && machine.pmu("ibs_op") != nullptr;
}

void apply_software_rules(Candidate& candidate, const Planning& planning) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const bool only_in_kernel =
      attribute.config == PERF_COUNT_SW_CONTEXT_SWITCHES || attribute.config == PERF_COUNT_SW_CPU_MIGRATIONS;
  if (only_in_kernel && attribute.exclude_kernel) {
    candidate.refuse(planning.site.limits.may_sample_kernel ? "that happens only in the kernel, which is left out"
                                                            : std::string("that ") + kNeedsKernelPermission);
  }
  if (!planning.samples()) {
    if (candidate.planned.event.is_time() && (attribute.exclude_kernel || attribute.exclude_user)) {
      candidate.notes.emplace_back("A clock counts the time in both user and kernel code, whichever is left out.");
    }
    return;
  }
  const std::string& name = candidate.planned.event.name;
  if (candidate.planned.event.is_time() && !attribute.freq && attribute.sample_period < kShortestTimerPeriod) {
    throw UsageError("-c {} is too short: {} counts nanoseconds, and takes at least {}",
                     uint64_t{attribute.sample_period}, name, kShortestTimerPeriod);
  }
  if (planning.request.branch_kinds() != 0) candidate.refuse("only hardware events have branch stacks");
  if (planning.request.transactions) candidate.refuse("only Intel PEBS tells of transactions");
  if (!planning.request.memory) return;
  if (planning.request.load_latency != 0) throw UsageError("{} has no latency for --ldlat to choose by", name);
  const bool is_fault = attribute.config == PERF_COUNT_SW_PAGE_FAULTS ||
                        attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                        attribute.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
  if (!is_fault) candidate.refuse("it has no data address for --mem; page-faults has");
  attribute.sample_type |= PERF_SAMPLE_ADDR;
  // Faults come in bursts, which the kernel's search for a frequency would mostly skip.
  if (!candidate.has_rate) {
    attribute.freq = 0;
    attribute.sample_period = 1;
  }
  candidate.notes.emplace_back("A page fault shows the first touch of a page, and has no cache level or latency.");
}

void apply_pebs_rules(Candidate& candidate, const Planning& planning) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const SamplingRequest& request = planning.request;
  candidate.planned.backend = Backend::kPebs;
  const bool loads = is_intel_event(candidate, "mem-loads");
  if (request.memory || loads || is_intel_event(candidate, "mem-stores")) candidate.add_memory_fields(planning.site);
  if (loads && request.load_latency != 0 && !candidate.has_latency) {
    candidate.pmu->set_term(attribute, "ldlat", request.load_latency);
  }
  if (request.transactions) attribute.sample_type |= PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_WEIGHT_STRUCT;
  // Without this, kernels on cores before Ice Lake pair the record's instruction with the interrupt's stack pointer.
  attribute.sample_type |= PERF_SAMPLE_REGS_INTR;
  attribute.sample_regs_intr = kX86InstructionPointer;
}

void apply_counter_rules(Candidate& candidate, const Planning& planning) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const Pmu& pmu = *candidate.pmu;
  candidate.planned.backend = Backend::kCounter;
  if (pmu.is_shared() && planning.samples()) candidate.refuse("its PMU cannot sample; count it with 'stipple stat -a'");
  if (pmu.is_shared() && !planning.site.whole_cpus) candidate.refuse("its PMU serves no single thread; add -a");
  if (!planning.samples()) return;
  if (is_intel_event(candidate, "mem-loads-aux")) {
    candidate.planned.auxiliary = true;
    attribute.sample_period = 0;
    attribute.freq = 0;
    attribute.precise_ip = 0;
    return;
  }
  if (planning.request.branch_kinds() != 0) {
    // Every x86 and Arm PMU that has them says so. For the others, the kernel is asked.
    const bool would_say = pmu.name() != "cpu" || pmu.capability("max_precise");
    if (would_say && !pmu.capability("branches")) candidate.refuse("this PMU keeps no branch stacks");
    attribute.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attribute.branch_sample_type = planning.request.branch_kinds();
  }
  // Before Linux 6.6, Arm's driver knows no kind of core in the config. The CPU that it is opened on tells it.
  const bool is_generic = attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_HW_CACHE;
  if (is_generic && pmu.name().starts_with("armv")) attribute.config &= UINT32_MAX;
  if (attribute.precise_ip != 0) apply_pebs_rules(candidate, planning);
}

}  // namespace

void Candidate::refuse(const std::string& reason) const { throw Unavailable(planned.event.name, reason); }

bool Candidate::is_cycles() const {
  return planned.attribute.type == PERF_TYPE_HARDWARE &&
         static_cast<uint32_t>(planned.attribute.config) == PERF_COUNT_HW_CPU_CYCLES;
}

void Candidate::add_memory_fields(const SamplingSite& site) {
  planned.attribute.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;
  // It tells that two processes share a cache line.
  if (site.limits.may_sample_kernel) planned.attribute.sample_type |= PERF_SAMPLE_PHYS_ADDR;
}

unsigned highest_precision(const Candidate& candidate, const Machine& machine) {
  if (can_go_to_ibs(candidate, machine)) return 2;
  // Level 3 needs counter 0, which the cores with an auxiliary event do not let mem-loads use.
  const bool barred = is_intel_event(candidate, "mem-loads") && candidate.pmu->event("mem-loads-aux");
  return std::min(pebs_levels(candidate), barred ? 2U : 3U);
}

bool needs_pebs(const Candidate& candidate, const SamplingRequest& request) {
  if (candidate.pmu == nullptr || candidate.pmu->name().starts_with("ibs_")) return false;
  return request.memory || request.transactions || is_intel_event(candidate, "mem-loads") ||
         is_intel_event(candidate, "mem-stores");
}

void apply_pmu_rules(Candidate& candidate, const Planning& planning) {
  const Machine& machine = planning.site.machine;
  const perf_event_attr& attribute = candidate.planned.attribute;
  if (attribute.type == PERF_TYPE_SOFTWARE) {
    apply_software_rules(candidate, planning);
  } else if (is_on(candidate, "ibs_op") || is_on(candidate, "ibs_fetch")) {
    apply_ibs_rules(candidate, *candidate.pmu, planning);
  } else if (attribute.precise_ip != 0 && can_go_to_ibs(candidate, machine)) {
    apply_ibs_rules(candidate, *machine.pmu("ibs_op"), planning);
  } else if (is_on(candidate, "cpum_cf") || is_on(candidate, "cpum_sf")) {
    candidate.planned.backend = Backend::kCounter;
    apply_cpum_rules(candidate, planning);
  } else {
    apply_counter_rules(candidate, planning);
  }
  candidate.planned.event.frequency = attribute.freq ? attribute.sample_freq : 0;
}

std::optional<PlannedEvent> auxiliary_leader(const Candidate& candidate, const Machine& machine) {
  const perf_event_attr& attribute = candidate.planned.attribute;
  const bool needed = (attribute.sample_type & PERF_SAMPLE_DATA_SRC) != 0 && is_intel_event(candidate, "mem-loads") &&
                      candidate.pmu->event("mem-loads-aux");
  if (!needed) return std::nullopt;
  const EventSpec spec{.pmu = candidate.pmu->name(), .terms = {{"mem-loads-aux"}}};
  PlannedEvent leader{.event = {.name = "mem-loads-aux"},
                      .attribute = encode_event(spec, machine).front().attribute,
                      .backend = Backend::kCounter,
                      .pmu = candidate.planned.pmu,
                      .auxiliary = true};
  leader.attribute.exclude_user = attribute.exclude_user;
  leader.attribute.exclude_kernel = attribute.exclude_kernel;
  leader.attribute.exclude_hv = attribute.exclude_hv;
  return leader;
}

std::string explain_refusal(int error, const PlannedEvent& planned, const SamplingSite& site) {
  const perf_event_attr& attribute = planned.attribute;
  const bool filters = attribute.exclude_kernel || attribute.exclude_user;
  const auto cause = [&]() -> std::string {
    if (error == ENOENT || error == ENODEV) return "the PMU does not have this event";
    if (error == EACCES || error == EPERM) return "this user may not open it; run as root";
    if (error == EBUSY) return "another user holds the PMU";
    if (error == ENODATA) return "it needs mem-loads-aux to lead its group";
    if (error == ENXIO) return "a register that it needs is out of reach, as in many virtual machines";
    if (error == EINVAL && planned.is_ibs() && !site.whole_cpus)
      return "before Linux 6.2, IBS watches only whole CPUs; add -a";
    if (error != EINVAL && error != EOPNOTSUPP) return "the kernel refuses it";
    if (attribute.precise_ip != 0) return "the kernel refuses this precision, or this period with it";
    if (attribute.branch_sample_type != 0) return "the kernel refuses branch stacks of this kind";
    if (attribute.exclude_idle) return "the PMU cannot leave out idle time";
    if (error == EINVAL && planned.joins_group) return "it does not fit on the counters beside the rest of its group";
    if (attribute.sample_period != 0) return "the PMU cannot sample it, or not at this period";
    return filters ? "the PMU does not have it, or cannot leave out kernel or user code" : "the kernel refuses it";
  };
  return fmt::format("{} ({})", cause(), describe_errno(error));
}

}  // namespace stipple
