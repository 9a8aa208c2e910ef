#pragma once

#include <functional>
#include <string>

#include "base/output.h"

namespace stipple {

// All that `print` writes to the output that it is given.
std::string printed_text(const std::function<void(Output&)>& print);

}  // namespace stipple
