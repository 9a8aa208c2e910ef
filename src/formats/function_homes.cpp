#include "formats/function_homes.h"

#include <tuple>

#include "analysis/function_groups.h"

namespace stipple {

std::vector<FunctionId> find_function_homes(const Profile& profile) {
  const auto rank = [&](const Frame& frame) {
    const Function& function = profile[frame.function];
    return std::tuple(function.source.empty(), function.inlined, frame.line == 0, frame.offset.value);
  };
  std::vector<FunctionId> homes = group_by_name(profile);
  std::vector<const Frame*> firsts(homes.size());  // By group.
  for (const Frame& frame : profile.frames()) {
    const Frame*& first = firsts[index_of(homes[index_of(frame.function)])];
    if (first == nullptr || rank(frame) < rank(*first)) first = &frame;
  }
  for (FunctionId& home : homes) {
    if (const Frame* first = firsts[index_of(home)]) home = first->function;
  }
  return homes;
}

}  // namespace stipple
