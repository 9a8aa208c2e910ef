#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/agent/progress.h"

namespace stipple::agent {

// Waits for `span` to pass, and returns its samples as a gzipped pprof profile with the types of Go's CPU profiles.
// It reads them from the files, so it costs the recording nothing and any number may run at once.
std::string scrape(Progress& progress, uint64_t span, const std::function<bool()>& is_wanted);

}  // namespace stipple::agent
