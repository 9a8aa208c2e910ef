#pragma once

#include <string>

#include "analysis/verdict.h"

namespace stipple {

// The verdict as a few lines of at most `width` columns.
std::string verdict_text(const Verdict& verdict, size_t width);

}  // namespace stipple
