#pragma once

#include "cli/profile_input.h"
#include "cli/top/pages.h"

namespace stipple::top {

// Reads a profile and shows it on the terminal, until the user quits.
void browse(ProfileInput& input, View first, const std::vector<std::string>& source_directories);

}  // namespace stipple::top
