#include "analysis/flat_view.h"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <tuple>

#include "analysis/function_groups.h"
#include "base/error.h"

namespace stipple {
namespace {

// Where a function was counted last. That keeps recursion from counting twice, and mostly saves looking for its row.
struct alignas(32) Recent {
  uint32_t entry = 0;  // From 1.
  uint32_t row = 0;
  uint64_t place = 0;  // The group of threads, and the CPU.
  Weight total;        // What that row has yet to get.
};

// For each thread, the number of the first one that the keys do not tell from it.
std::vector<uint32_t> group_threads(const Profile& profile, std::span<const Key> keys) {
  const bool by_thread = has_key(keys, Key::kThread);
  const bool by_process = has_key(keys, Key::kProcess);
  absl::flat_hash_map<std::tuple<int32_t, std::string_view, int32_t, std::string_view, std::string_view>, uint32_t>
      firsts;
  std::vector<uint32_t> groups;
  for (const Thread& thread : profile.threads()) {
    const Thread none;
    const Thread& own = by_thread ? thread : none;
    const Thread& process = by_process ? thread : none;
    const std::string& cgroup = (has_key(keys, Key::kCgroup) ? thread : none).cgroup;
    groups.push_back(firsts.try_emplace({own.tid, own.name, process.pid, process.process_name, cgroup}, groups.size())
                         .first->second);
  }
  return groups;
}

}  // namespace

std::vector<Key> parse_keys(const std::vector<std::string>& names) {
  // perf's names work too.
  const std::map<std::string_view, Key> known{
      {"function", Key::kFunction}, {"symbol", Key::kFunction}, {"sym", Key::kFunction}, {"module", Key::kModule},
      {"dso", Key::kModule},        {"thread", Key::kThread},   {"tid", Key::kThread},   {"process", Key::kProcess},
      {"pid", Key::kProcess},       {"cpu", Key::kCpu},         {"cgroup", Key::kCgroup}};
  std::vector<Key> keys;
  for (const std::string& name : names) {
    if (!known.contains(name))
      throw UsageError("--by takes function, module, thread, process, cgroup or cpu, not '{}'", name);
    keys.push_back(known.at(name));
  }
  return keys.empty() ? std::vector{Key::kFunction} : keys;
}

std::vector<FlatRow> flat_view(const Profile& profile, std::span<const TallyRow> tally, std::span<const Key> keys,
                               bool by_total) {
  const bool by_function = has_key(keys, Key::kFunction);
  const bool by_code = by_function || has_key(keys, Key::kModule);
  const std::vector<FunctionId> code_groups = by_function ? group_by_name(profile) : group_by_module(profile);
  const std::vector<uint32_t> thread_groups = group_threads(profile, keys);

  std::vector<FlatRow> rows;
  std::vector<Recent> recent(profile.functions().size() + 1);  // The last is for no function.
  absl::flat_hash_map<std::pair<const Recent*, uint64_t>, uint32_t> row_numbers;
  std::vector<FunctionId> frame_groups;
  for (const Frame& frame : profile.frames()) frame_groups.push_back(code_groups[index_of(frame.function)]);
  const auto settle = [&](Recent& last) {
    if (last.entry != 0) rows[last.row].total += std::exchange(last.total, {});
  };
  for (uint32_t number = 1; number <= tally.size(); ++number) {
    const TallyRow& entry = tally[number - 1];
    const uint64_t place = uint64_t{thread_groups[index_of(entry.thread)]} << 32 | entry.cpu;
    bool innermost = true;
    const auto count = [&](std::optional<FunctionId> function) {
      Recent& last = recent[function ? index_of(*function) : recent.size() - 1];
      if (last.entry == number) return;
      if (last.entry == 0 || last.place != place) {
        settle(last);
        const auto [found, is_new] = row_numbers.try_emplace({&last, place}, rows.size());
        if (is_new) rows.push_back({function, entry.thread, entry.cpu});
        last.place = place;
        last.row = found->second;
      }
      last.entry = number;
      last.total += entry.weight;
      if (std::exchange(innermost, false)) rows[last.row].self += entry.weight;
    };
    if (by_code) {
      profile.for_each_frame(entry.stack, [&](FrameId frame) { count(frame_groups[index_of(frame)]); });
    }
    if (innermost) count(std::nullopt);
  }
  std::ranges::for_each(recent, settle);

  const auto order = [&](const FlatRow& row) {
    return by_total ? std::pair(row.total.period, row.self.period) : std::pair(row.self.period, row.total.period);
  };
  std::ranges::stable_sort(rows, std::greater<>(), order);
  return rows;
}

}  // namespace stipple
