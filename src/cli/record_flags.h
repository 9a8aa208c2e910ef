#pragma once

#include "cli/flags.h"
#include "record/recorder.h"

namespace stipple {

// The flags that say what to sample, for how long, and with which events.
void declare_target(Flags& flags, Target& target);
void declare_sampling(Flags& flags, RecordOptions& options);
// Those that ask for more in each sample: data addresses, branches and transactions.
void declare_details(Flags& flags, SamplingRequest& sampling);
void declare_duration(Flags& flags, uint64_t& duration);

}  // namespace stipple
