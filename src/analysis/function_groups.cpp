#include "analysis/function_groups.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>

namespace stipple {
namespace {

std::vector<FunctionId> group(const Profile& profile, bool by_name) {
  absl::flat_hash_map<std::tuple<std::string_view, bool, std::string_view>, FunctionId> firsts;
  std::vector<FunctionId> groups;
  groups.reserve(profile.functions().size());
  for (const Function& function : profile.functions()) {
    const std::string_view name = by_name ? function.name : std::string_view();
    // Markers have no path, and neither has the code of a source that names no modules.
    const Module& module = profile[function.module];
    const std::tuple key{std::string_view(module.path), module.kind == ModuleKind::kMarker, name};
    groups.push_back(firsts.try_emplace(key, static_cast<FunctionId>(groups.size())).first->second);
  }
  // A group counts as inlined only if all of it is.
  std::vector<FunctionId> leaders = groups;
  for (uint32_t i = 0; i < groups.size(); ++i) {
    FunctionId& leader = leaders[index_of(groups[i])];
    if (profile[leader].inlined && !profile.functions()[i].inlined) leader = FunctionId{i};
  }
  for (FunctionId& id : groups) id = leaders[index_of(id)];
  return groups;
}

}  // namespace

std::vector<FunctionId> group_by_name(const Profile& profile) { return group(profile, true); }
std::vector<FunctionId> group_by_module(const Profile& profile) { return group(profile, false); }

std::vector<FunctionId> group_by_code(const Profile& profile) {
  absl::flat_hash_map<std::tuple<ModuleId, uint64_t, std::string_view, bool>, FunctionId> firsts;
  std::vector<FunctionId> groups;
  groups.reserve(profile.functions().size());
  for (const Function& row : profile.functions()) {
    const auto own = static_cast<FunctionId>(groups.size());
    groups.push_back(firsts.try_emplace({row.module, row.start.value, row.name, row.inlined}, own).first->second);
  }
  return groups;
}

}  // namespace stipple
