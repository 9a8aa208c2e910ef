#pragma once

#include <cstdint>
#include <functional>

#include "pmu/counts.h"
#include "record/recorder.h"

namespace stipple {

// Counts the events of a target `repeats` times over. A signal or a command that fails ends the repeats early.
CountedRuns count_events(const RecordOptions& options, uint64_t repeats,
                         std::function<void()> on_late_command = nullptr);

}  // namespace stipple
