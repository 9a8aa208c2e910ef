#pragma once

#include <string>
#include <string_view>

namespace stipple {

// A C++ or Rust symbol as its programmer wrote it. Any other name comes back unchanged.
std::string demangle(std::string_view symbol);

}  // namespace stipple
