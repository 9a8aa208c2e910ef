// Which functions a view shows as one. Each maps every function to the first of its group, or the first that
// is not inlined.
#pragma once

#include <vector>

#include "model/profile.h"

namespace stipple {

// The same name in modules with the same path: rows that a reader could not tell apart.
std::vector<FunctionId> group_by_name(const Profile& profile);
// The same code, which has a row for each source file of its frames.
std::vector<FunctionId> group_by_code(const Profile& profile);
// In modules with the same path.
std::vector<FunctionId> group_by_module(const Profile& profile);

}  // namespace stipple
