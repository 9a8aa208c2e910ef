#include "formats/pmclog/counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/pmclog/pmu_table.h"

namespace stipple::pmclog {
namespace {

// Most blocks of PMC events have been renumbered or given to other processors. These have not.
std::string_view pmc_event_name(const Record& record, const Layout& layout) {
  constexpr uint32_t kIbsClass = 3;
  const bool is_ibs = layout.major() >= kLatestVersion && (record.counter >> 8 & 0xff) == kIbsClass;
  // clang-format off
  switch (record.event) {
    case 0x1000: return "TSC";
    case 0x2000: return is_ibs ? "ibs_fetch" : "";
    case 0x2001: return is_ibs ? "ibs_op" : "";
    case 0x10000: return "INSTR_RETIRED_ANY";
    case 0x10001: return "CPU_CLK_UNHALTED_CORE";
    case 0x10002: return "CPU_CLK_UNHALTED_REF";
    default: return "";
  }
  // clang-format on
}

}  // namespace

Counters::Counters(const Layout& layout, std::string_view cpu_id, const ReadOptions& options, Profile& profile)
    : layout_(layout),
      cpu_id_(cpu_id),
      profile_(profile),
      given_(options.event_names),
      has_tables_(!options.pmu_events.empty()) {
  if (has_tables_) table_ = read_pmu_table(options.pmu_events, cpu_id_);
}

Counters::Binding Counters::bind_index(uint32_t index) const {
  if (table_ && index < table_->size() && !(*table_)[index].empty()) return {(*table_)[index]};
  std::string doubt = "is an index into the tables of the FreeBSD build that wrote the log";
  if (table_) {
    doubt += ", and those given have no event there";
  } else if (has_tables_) {
    doubt += fmt::format(", and those given have none for the CPU '{}'", cpu_id_);
  } else {
    doubt += ", which --pmu-events DIR reads";
  }
  return {fmt::format("pmu:{:#x}", index), doubt};
}

Counters::Binding Counters::bind(const Record& record) {
  const uint32_t code = record.event;
  if (!record.text.empty()) return {std::string(record.text)};
  if (auto name = given_.find(code)) return {std::move(*name)};
  const bool has_flag = layout_.major() >= kLatestVersion;
  const bool is_index = has_flag ? (record.flags & kEventIsPmuIndex) != 0 : code < kFirstPmcEvent;
  if (is_index && record.type == Type::kAllocate) return bind_index(code);
  if (code < kFirstPmcEvent || code > kLastPmcEvent) {
    return {fmt::format("unknown:{:#x}", code), "has a code in none of FreeBSD's ranges"};
  }
  if (const std::string_view name = pmc_event_name(record, layout_); !name.empty()) return {std::string(name)};
  return {fmt::format("pmc:{:#x}", code), "has a code whose meaning depends on the FreeBSD release"};
}

void Counters::allocate(const Record& record) {
  Binding& binding = bindings_[record.counter] = bind(record);
  binding.period = std::max<uint64_t>(record.value, 1);
  if (binding.doubt.empty()) return;
  binding.doubt =
      fmt::format("The event {} {}. Name it with --event-name {:#x}=NAME.", binding.name, binding.doubt, record.event);
}

Counters::Binding& Counters::in_use(uint32_t counter) {
  const auto [entry, is_new] = bindings_.try_emplace(counter);
  Binding& binding = entry->second;
  if (is_new) {
    const std::string name = fmt::format("counter:{:#x}", counter);
    const auto given = given_.find(counter);
    binding.name = given.value_or(name);
    if (!given) binding.doubt = "The log does not say what some counters counted. Name each with --event-name ID=NAME.";
  }
  if (!binding.doubt.empty()) profile_.quality.note(std::exchange(binding.doubt, ""));
  return binding;
}

Counters::Sampled Counters::sampled(uint32_t counter) {
  Binding& binding = in_use(counter);
  if (!binding.event) {
    const auto [entry, is_new] = events_.try_emplace(binding.name);
    if (is_new) entry->second = profile_.append(Event{binding.name});
    // Only a system-wide event has several counters, one for each CPU.
    if (!is_new) profile_.origin.facts["target"] = "all CPUs";
    binding.event = entry->second;
  }
  return {*binding.event, binding.period};
}

void Counters::add_count(const Record& record) {
  Counts& counts = counts_[in_use(record.counter).name];
  (record.type == Type::kExitCount ? counts.at_exits : counts.at_switches) += record.value;
}

void Counters::finish() {
  for (const auto& [name, counts] : counts_) {
    // Both kinds count the same events, and each misses some: processes that still run, or their last turn.
    profile_.origin.facts["count of " + name] = std::to_string(std::max(counts.at_switches, counts.at_exits));
  }
  given_.note_unused(profile_.quality);
}

}  // namespace stipple::pmclog
