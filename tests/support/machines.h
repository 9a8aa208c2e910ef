// Machines that are not at hand: their sysfs trees, and a perf_event_open that refuses what their kernels refuse.
#pragma once

#include <linux/perf_event.h>

#include <map>
#include <string>
#include <vector>

#include "capture/perf_event.h"
#include "pmu/machine.h"
#include "support/sandbox.h"

namespace stipple::test {

enum class Model : uint8_t {
  kSapphireRapids,  // An Intel server, whose mem-loads needs an auxiliary leader.
  kHaswell,         // With TSX, and with stores that have an address and no latency.
  kAlderLake,       // cpu_core (type 4) on CPUs 0-15, and cpu_atom (type 10) on 16-23.
  kZen3,            // ibs_fetch is type 10 and ibs_op 11. IBS has no filters.
  kZen5,            // On a kernel with swfilt and ldlat.
  kS390,
  kS390Guest,  // It counts, and has no sampling facility.
  kArm,
  kArmBigLittle,  // Types 8 on CPUs 0-3, and 9 on 4-5.
  kNoPmu,
};

// Writes a model's /sys/bus/event_source/devices to `directory` in the sandbox, and returns its path.
std::string write_sysfs(const Sandbox& sandbox, Model model, const std::string& directory = "sysfs");

// Follows the drivers of Linux 6.12, and shares no code with the planner.
struct ScriptedKernel {
  Model model;
  bool privileged = true;
  bool has_weight_struct = true;    // Since 5.12.
  bool ibs_follows_threads = true;  // Since 6.2.
  bool locked_down = false;
  bool counters_work = true;       // False for a virtual machine that shows a PMU and has none.
  unsigned highest_precision = 3;  // A hypervisor may grant less than sysfs promises.

  // 0, or the errno. `group` holds the events that are already in the group.
  int answer(const perf_event_attr& attribute, int pid, int cpu, const std::vector<perf_event_attr>& group) const;
};

class FakeMachine {
 public:
  explicit FakeMachine(Model model);

  // It refers to this object, and sees later changes to `kernel` but for its privilege.
  SamplingSite site(bool whole_cpus = false);

  ScriptedKernel kernel;
  Sandbox sandbox;
  std::string sysfs;
  Machine machine;

 private:
  std::map<int, std::vector<perf_event_attr>> groups_;  // By their leaders' descriptors.
};

}  // namespace stipple::test
