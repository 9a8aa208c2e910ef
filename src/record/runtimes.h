// What must be switched on before a runtime starts, so that its code has names and its stacks can be walked.
#pragma once

#include <string>
#include <vector>

#include "model/quality.h"
#include "record/recorder.h"

namespace stipple {

// The runtimes that a command's words and scripts mention, and that its programs were built with, by their keys.
std::vector<std::string> detect_runtimes(const std::vector<std::string>& command);

// Sets variables in this process's environment, for the command to inherit, and notes each in `quality`. Call it before
// there are other threads. `chosen` holds keys, "all" or "none"; if it is empty, the runtimes are detected.
void prepare_runtimes(std::vector<std::string> chosen, RecordOptions& options, Quality& quality);

}  // namespace stipple
