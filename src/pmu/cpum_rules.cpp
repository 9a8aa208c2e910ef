#include <algorithm>

#include "base/text.h"
#include "pmu/pmu_rules.h"

namespace stipple {
namespace {

constexpr uint64_t kCpumSfBasic = 0xb0000;
constexpr uint64_t kCpumSfDiagnostic = 0xbd000;
constexpr uint64_t kMicrosecondsPerSecond = 1'000'000;

void hold_cpum_interval(Candidate& candidate, const SamplingSite& site) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const auto limits = site.machine.interval_limits();
  if (!limits) return;
  const uint64_t speed = limits->cycles_per_microsecond;
  const uint64_t asked =
      attribute.freq ? kMicrosecondsPerSecond / attribute.sample_freq * speed : attribute.sample_period;
  // The kernel also refuses an interval that would exceed its highest rate.
  const uint64_t by_rate = (kMicrosecondsPerSecond * speed - 1) / site.limits.max_frequency + 1;
  const uint64_t shortest = std::min(std::max(limits->shortest, by_rate), limits->longest);
  const uint64_t interval = std::clamp(asked, shortest, limits->longest);
  if (interval == asked) return;
  attribute.freq = 0;
  attribute.sample_period = interval;
  candidate.notes.push_back(fmt::format("The interval is {} cycles, not {}: this machine samples every {} to {}.",
                                        with_commas(interval), with_commas(asked), with_commas(shortest),
                                        with_commas(limits->longest)));
}

}  // namespace

void apply_cpum_rules(Candidate& candidate, const Planning& planning) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const Pmu* facility = planning.site.machine.pmu("cpum_sf");
  if (!planning.samples()) {
    if (candidate.pmu == facility) candidate.refuse("cpum_sf samples, and cannot count");
    return;
  }
  const bool is_raw = attribute.type == PERF_TYPE_RAW;
  if (is_raw && attribute.config == kCpumSfDiagnostic) {
    candidate.refuse("diagnostic entries are not recorded live; record them with perf, and read its file");
  }
  if (!candidate.is_cycles() && (!is_raw || attribute.config != kCpumSfBasic)) {
    candidate.refuse("an s390 samples only cycles; 'stipple stat' counts its other events");
  }
  if (facility == nullptr) candidate.refuse("this s390 has no sampling facility, or is not authorised to use it");
  if (planning.request.branch_kinds() != 0) candidate.refuse("this PMU keeps no branch stacks");
  if (planning.request.memory || planning.request.transactions) candidate.refuse("an s390 sample has no such details");
  attribute.type = facility->type();
  attribute.config = kCpumSfBasic;
  candidate.planned.backend = Backend::kCpumSf;
  candidate.planned.pmu = facility->name();
  candidate.planned.has_stacks = false;
  hold_cpum_interval(candidate, planning.site);
  candidate.notes.emplace_back(
      "The s390 sampling facility gives no stacks, only the instruction; for stacks, choose the timer with -e "
      "cpu-clock.");
}

}  // namespace stipple
