// What each kind of PMU demands of an event. The kernel would answer most breaches with a bare EINVAL, and would mend
// the others without a word.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pmu/group_planner.h"

namespace stipple {

// An event on its way into a plan.
struct Candidate {
  PlannedEvent planned;
  const Pmu* pmu = nullptr;  // Null for software events.
  bool has_rate = false;     // The user gave a period or a frequency.
  bool has_latency = false;  // The user gave an ldlat term, which overrides --ldlat.
  std::vector<std::string> notes;

  [[noreturn]] void refuse(const std::string& reason) const;
  bool is_cycles() const;
  void add_memory_fields(const SamplingSite& site);
};

// The highest precise_ip that means something for this event.
unsigned highest_precision(const Candidate& candidate, const Machine& machine);
// Whether the event is worth nothing unless it is precise, as PEBS alone gives its details.
bool needs_pebs(const Candidate& candidate, const SamplingRequest& request);

// Sets the back end and the details of a sample, and holds the period and the filters to the PMU's rules, for the
// precise_ip that the candidate has. Throws Unavailable or UsageError.
void apply_pmu_rules(Candidate& candidate, const Planning& planning);
// Its parts for AMD IBS and for the s390 CPU-Measurement Facility.
void apply_ibs_rules(Candidate& candidate, const Pmu& ibs, const Planning& planning);
void apply_cpum_rules(Candidate& candidate, const Planning& planning);

// The event that must lead this one's group, if any.
std::optional<PlannedEvent> auxiliary_leader(const Candidate& candidate, const Machine& machine);

// Why the kernel answers `error` for this event, and what to do about it.
std::string explain_refusal(int error, const PlannedEvent& planned, const SamplingSite& site);

}  // namespace stipple
