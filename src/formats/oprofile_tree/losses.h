#pragma once

#include <cstdint>
#include <string>

#include "model/quality.h"

namespace stipple::oprofile {

// Counts what the session in the directory `session`, which holds `samples`, says that it lost.
void read_losses(const std::string& session, uint64_t samples, Quality& quality);

}  // namespace stipple::oprofile
