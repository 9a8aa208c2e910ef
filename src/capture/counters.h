// The open events of one run of `stipple stat`: they count, and take no samples.
#pragma once

#include <optional>
#include <vector>

#include "base/file.h"
#include "capture/target.h"
#include "pmu/counts.h"

namespace stipple {

class Counters {
 public:
  // `command` is null if the target has none. If the command is the target, counting starts by itself at its exec.
  Counters(std::vector<PlannedEvent> plan, const Target& target, const Command* command);

  void start();
  void stop();
  std::vector<Count> read() const;
  // For how much of its CPU time the command was followed; nothing if it is not the target, or that is unknown.
  std::optional<uint64_t> followed_time() const;

 private:
  Readings read_place(const std::vector<Descriptor>& place) const;
  void open_on_cpus(const Target& target);
  void open_on_threads(const Target& target);
  // Returns false if the thread no longer exists. `cpu` is -1 for wherever the thread runs.
  bool open(const Scope& scope, int cpu);
  void control(unsigned long request) const;

  std::vector<PlannedEvent> plan_;
  bool per_thread_;
  bool from_exec_;
  std::vector<std::vector<Descriptor>> places_;  // For each thread or CPU, one for each event of the plan.
};

}  // namespace stipple
