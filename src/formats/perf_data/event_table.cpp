#include "formats/perf_data/event_table.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "formats/table_limit.h"

namespace stipple::perf_data {
namespace {

template <class Key>
std::string name_in(const std::map<Key, std::string>& names, Key key) {
  const auto found = names.find(key);
  return found == names.end() ? "" : found->second;
}

// "cycles:P" for "cpu_core/cycles/P"; empty unless the name is that of one kind of a hybrid CPU's cores.
std::string without_core_kind(std::string_view name) {
  const size_t open = name.find('/');
  const size_t close = name.rfind('/');
  const bool of_core = std::ranges::any_of(std::to_array({"cpu_", "armv8_", "armv9_", "apple_"}),
                                           [&](const char* prefix) { return name.starts_with(prefix); });
  if (!of_core || open == close) return "";
  const std::string_view modifiers = name.substr(close + 1);
  const bool needs_colon = !modifiers.empty() && !modifiers.starts_with(':');
  return fmt::format("{}{}{}", name.substr(open + 1, close - open - 1), needs_colon ? ":" : "", modifiers);
}

}  // namespace

void EventTable::add(const Attribute& attribute, ByteReader ids) {
  // Each batch has all names worked out again.
  constexpr size_t kMostBatches = 64;
  if (is_settled()) check_count(++batches_, kMostBatches, "batches of events between its samples");
  attributes_.push_back(attribute);
  check_count(attributes_.size(), kMostEvents, "events");
  const size_t number = layouts_.add(attribute.layout);
  while (ids.remaining() >= 8) layouts_.add_id(ids.u64(), number);
}

void EventTable::add_id(uint64_t id, uint64_t attribute) {
  if (attribute >= attributes_.size())
    throw FormatError("an id belongs to event {}, which is not described", attribute);
  layouts_.add_id(id, attribute);
}

std::vector<std::string> EventTable::names(const Description& description) const {
  std::vector<std::string> names(attributes_.size());
  if (description.names_in_order.size() == names.size()) names = description.names_in_order;
  for (const auto& [id, name] : description.names_by_id) {
    if (const auto number = layouts_.number_of(id)) names[*number] = name;
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const Attribute& attribute = attributes_[i];
    if (names[i].empty() && attribute.type == PERF_TYPE_TRACEPOINT) {
      names[i] = name_in(description.tracepoint_names, attribute.config);
    }
    if (!names[i].empty()) continue;
    names[i] = attribute.generic_name(name_in(description.pmu_names, attribute.type));
    if ((attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_HW_CACHE) && attribute.config >> 32 != 0) {
      names[i] = fmt::format("cpu_{}/{}/", attribute.config >> 32, names[i]);
    }
  }
  return names;
}

void EventTable::settle(const Description& description, Profile& profile) {
  const std::vector<std::string> all_names = names(description);
  const auto amd = AmdProcessor::from_cpuid(description.cpuid);
  std::map<std::string, size_t> kinds_of_core;
  for (const std::string& name : all_names) ++kinds_of_core[without_core_kind(name)];
  std::map<std::string, EventId> shared;
  const bool only_dummies = std::ranges::all_of(attributes_, &Attribute::is_dummy);

  for (; settled_ < attributes_.size(); ++settled_) {
    const Attribute& attribute = attributes_[settled_];
    RecordLayout& layout = layouts_[settled_];
    if (description.longest_branch_stack != 0) layout.longest_branch_stack = description.longest_branch_stack;
    // Linux hands the precise events of AMD's cores to IBS.
    const bool is_ibs =
        name_in(description.pmu_names, attribute.type).starts_with("ibs_") ||
        (amd && attribute.precision > 0 && (attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_RAW));
    if (is_ibs && layout.has(PERF_SAMPLE_RAW)) {
      layout.ibs = amd.value_or(AmdProcessor());
    }
    if (attribute.is_dummy() && !only_dummies) continue;

    const bool counts_time = attribute.is_clock() && (attribute.frequency == 0 || layout.has(PERF_SAMPLE_PERIOD));
    Event event{all_names[settled_], std::string(counts_time ? Event::kNanoseconds : ""), attribute.frequency};
    const std::string common = without_core_kind(event.name);
    if (common.empty() || kinds_of_core[common] < 2) {
      layout.event = profile.append(std::move(event));
      continue;
    }
    event.name = common;
    const auto [entry, is_new] = shared.try_emplace(common);
    if (is_new) entry->second = profile.append(std::move(event));
    layout.event = entry->second;
    profile.quality.note("The CPU has several kinds of core, whose samples count as one event; --cpu separates them.");
  }
}

}  // namespace stipple::perf_data
