#include <algorithm>

#include "pmu/pmu_rules.h"

namespace stipple {
namespace {

constexpr uint64_t kIbsPeriodStep = 16;
constexpr uint64_t kShortestIbsOpPeriod = 0x90;
constexpr uint64_t kIbsCountLow = 0xffff;
constexpr uint64_t kIbsOpCountHigh = 0x7f << 20;

void hold_ibs_period(Candidate& candidate, bool is_op) {
  perf_event_attr& attribute = candidate.planned.attribute;
  // The kernel takes the period from the config or from its own field, and refuses an event that has both.
  const uint64_t count_bits = candidate.pmu->name() == "cpu" ? 0 : kIbsCountLow | (is_op ? kIbsOpCountHigh : 0);
  if (const uint64_t count = attribute.config & count_bits) {
    attribute.config &= ~count_bits;
    attribute.freq = 0;
    attribute.sample_period = (count & kIbsCountLow) * kIbsPeriodStep | (count & kIbsOpCountHigh);
  }
  if (attribute.freq) return;
  const uint64_t asked = attribute.sample_period;
  const uint64_t shortest = is_op ? kShortestIbsOpPeriod : kIbsPeriodStep;
  attribute.sample_period = std::max(asked / kIbsPeriodStep * kIbsPeriodStep, shortest);
  if (attribute.sample_period == asked) return;
  candidate.notes.push_back(fmt::format("The period of {} is {}, not {}: IBS counts in steps of 16, from {}.",
                                        candidate.planned.event.name, uint64_t{attribute.sample_period}, asked,
                                        shortest));
}

}  // namespace

void apply_ibs_rules(Candidate& candidate, const Pmu& ibs, const Planning& planning) {
  perf_event_attr& attribute = candidate.planned.attribute;
  const SamplingRequest& request = planning.request;
  const bool is_op = ibs.name() == "ibs_op";
  const bool is_direct = candidate.pmu == &ibs;
  candidate.planned.backend = is_op ? Backend::kIbsOp : Backend::kIbsFetch;
  if (!planning.samples()) candidate.refuse("IBS samples, and cannot count");
  if (request.branch_kinds() != 0) candidate.refuse("IBS has no branch stacks");
  if (request.transactions) candidate.refuse("only Intel PEBS tells of transactions");
  if (request.memory && !is_op) candidate.refuse("a fetch has no data address for --mem; ibs_op has");
  if (attribute.exclude_guest || attribute.exclude_host || attribute.exclude_idle) {
    candidate.refuse("IBS cannot leave out guests, the host or idle time");
  }
  if (attribute.exclude_user || attribute.exclude_kernel || attribute.exclude_hv) {
    if (!ibs.has_term("swfilt")) {
      constexpr const char* kNoFilter = "before Linux 6.14, IBS cannot leave out kernel or user code";
      if (planning.site.limits.may_sample_kernel) candidate.refuse(kNoFilter);
      candidate.refuse(fmt::format("{}, so it {}", kNoFilter, kNeedsKernelPermission));
    }
    ibs.set_term(attribute, "swfilt", 1);
  }
  hold_ibs_period(candidate, is_op);
  if (request.load_latency != 0 && !candidate.has_latency) {
    if (!ibs.has_term("ldlat")) candidate.refuse("IBS has a latency threshold only from Zen 5 on; leave out --ldlat");
    ibs.set_term(attribute, "ldlat", request.load_latency);
  }
  const char* filter = is_op ? "ldlat" : "fetchlat";
  const uint64_t threshold = ibs.get_term(attribute, filter);
  const uint64_t highest = is_op ? 2048 : 1920;
  if (threshold != 0 && (threshold < 128 || threshold > highest)) {
    throw UsageError("IBS takes {} from 128 to {}, not {}", filter, highest, threshold);
  }
  if (is_direct && (threshold != 0 || ibs.get_term(attribute, "l3missonly") != 0)) {
    candidate.notes.emplace_back("IBS drops the samples that its filter rejects, so periods add up to too little.");
  }
  if (is_direct || request.memory) attribute.sample_type |= PERF_SAMPLE_RAW;
  if (is_op && (is_direct || request.memory)) candidate.add_memory_fields(planning.site);
}

}  // namespace stipple
