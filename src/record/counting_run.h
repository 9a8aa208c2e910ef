// One run of counters, from opening them to the command's exit status.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "capture/target.h"
#include "pmu/counts.h"

namespace stipple {

struct CountingRun {
  struct Part {
    Target target;  // If it names nothing else, it is the run's command.
    std::vector<PlannedEvent> events;
  };
  struct Ending {
    int status = 0;  // The command's.
    bool interrupted = false;
    std::string remark;     // On a signal that killed the command, unless that is what interrupted the run.
    std::string shortfall;  // On much of the command's CPU time that was not counted.
  };
  // For each part, the count of each of its events since the start, and the nanoseconds since then.
  using Receiver = std::function<void(std::vector<std::vector<Count>> counts, uint64_t elapsed)>;

  std::vector<Part> parts;
  std::vector<std::string> command;
  uint64_t duration = 0;                  // Nanoseconds; 0 for no limit.
  uint64_t interval = 0;                  // 0 to read only at the end.
  std::function<void()> on_late_command;  // Called once if the command is still running a second after the counting.

  // Counts until the command or all tasks have ended, the time is up, or a signal says so. Then it waits for the
  // command, even if `receive` has thrown.
  Ending run(const Receiver& receive) const;
};

}  // namespace stipple
