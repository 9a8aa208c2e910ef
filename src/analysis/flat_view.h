#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/tally.h"

namespace stipple {

enum class Key : uint8_t { kFunction, kModule, kThread, kProcess, kCpu, kCgroup };

// As --by takes them; none means functions. Throws UsageError for an unknown name.
std::vector<Key> parse_keys(const std::vector<std::string>& names);

inline bool has_key(std::span<const Key> keys, Key key) { return std::ranges::count(keys, key) > 0; }
inline bool needs_threads(std::span<const Key> keys) {
  return has_key(keys, Key::kThread) || has_key(keys, Key::kProcess) || has_key(keys, Key::kCgroup);
}

struct FlatRow {
  // A member of the group. Only what the keys ask for is the same for all its members.
  std::optional<FunctionId> function;  // None for samples without a stack.
  ThreadId thread{};
  uint32_t cpu = kUnknownCpu;

  Weight self;   // The samples taken in it.
  Weight total;  // The samples that have it anywhere on their stack, each counted once.
};

// One row for each combination of `keys`, heaviest first by self or by total.
std::vector<FlatRow> flat_view(const Profile& profile, std::span<const TallyRow> tally, std::span<const Key> keys,
                               bool by_total);

}  // namespace stipple
