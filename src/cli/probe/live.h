#pragma once

#include "capture/target.h"
#include "probes/engine.h"

namespace stipple {

// Fires the program's probes from BEGIN to END, on the target or, if that is empty, on all CPUs. It goes on until the
// script exits, the target ends or a signal says so, and then ends a command that is still running.
void run_live(Target target, const std::vector<std::string>& runtimes, const probes::Program& program, Profile& profile,
              probes::Engine& engine, probes::Surroundings& surroundings);

}  // namespace stipple
