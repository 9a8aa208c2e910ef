#pragma once

#include "cli/flags.h"
#include "record/recorder.h"

namespace stipple {

// The flags that say what to sample, for how long, and with which events.
void declare_target(Flags& flags, Target& target);
void declare_sampling(Flags& flags, RecordOptions& options);

}  // namespace stipple
