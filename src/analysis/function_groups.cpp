#include "analysis/function_groups.h"

#include <absl/container/flat_hash_map.h>

namespace stipple {
namespace {

std::vector<FunctionId> group(const Profile& profile, bool by_name) {
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, FunctionId> firsts;
  std::vector<FunctionId> groups;
  groups.reserve(profile.functions().size());
  for (const Function& function : profile.functions()) {
    const std::string_view name = by_name ? function.name : std::string_view();
    groups.push_back(firsts.try_emplace({profile[function.module].path, name}, static_cast<FunctionId>(groups.size()))
                         .first->second);
  }
  return groups;
}

}  // namespace

std::vector<FunctionId> group_by_name(const Profile& profile) { return group(profile, true); }
std::vector<FunctionId> group_by_module(const Profile& profile) { return group(profile, false); }

}  // namespace stipple
