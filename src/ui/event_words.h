#pragma once

#include <string>

#include "model/profile.h"

namespace stipple {

// Formats that name no event get one that is called "samples", which a sentence about samples leaves out.
bool has_own_name(const Event& event);
// "2,000 samples of cpu-clock", or "2,000 samples".
std::string samples_of(uint64_t samples, const Event& event);

}  // namespace stipple
