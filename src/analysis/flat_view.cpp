#include "analysis/flat_view.h"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <tuple>

#include "analysis/function_groups.h"
#include "base/error.h"

namespace stipple {
namespace {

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
  std::vector<const TallyRow*> last_counted;
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t>, size_t> row_numbers;
  for (const TallyRow& entry : tally) {
    bool innermost = true;
    const auto count = [&](std::optional<FunctionId> function) {
      const auto [found, is_new] = row_numbers.try_emplace(
          {function ? index_of(*function) : UINT32_MAX, thread_groups[index_of(entry.thread)], entry.cpu}, rows.size());
      if (is_new) {
        rows.push_back({function, entry.thread, entry.cpu});
        last_counted.push_back(nullptr);
      }
      if (std::exchange(innermost, false)) rows[found->second].self += entry.weight;
      if (std::exchange(last_counted[found->second], &entry) != &entry) rows[found->second].total += entry.weight;
    };
    if (by_code) {
      profile.for_each_frame(entry.stack,
                             [&](FrameId frame) { count(code_groups[index_of(profile[frame].function)]); });
    }
    if (innermost) count(std::nullopt);
  }

  const auto order = [&](const FlatRow& row) {
    return by_total ? std::pair(row.total.period, row.self.period) : std::pair(row.self.period, row.total.period);
  };
  std::ranges::stable_sort(rows, std::greater<>(), order);
  return rows;
}

}  // namespace stipple
