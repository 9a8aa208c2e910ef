// A profile has a function row for each source file that a function has lines in, and more for its inlined copies.
// Most tools give a function one file, and would show each row as a function of its own.
#pragma once

#include <vector>

#include "model/profile.h"

namespace stipple {

// For each row, the one that stands for all that a report adds up with it. That has the file of the function's first
// known line in the order of the code, out of line if there is such code.
std::vector<FunctionId> find_function_homes(const Profile& profile);

}  // namespace stipple
