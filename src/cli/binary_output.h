#pragma once

#include <string>

#include "base/output.h"

namespace stipple {

// As Output::create, for a format that is not text. Throws UsageError if that would be a terminal.
Output create_binary_output(const std::string& path);

}  // namespace stipple
