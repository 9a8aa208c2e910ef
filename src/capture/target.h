#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/cgroup.h"
#include "capture/command.h"
#include "capture/session.h"

namespace stipple {

// What to sample. With none of the other fields, it is the command; with one, the command only sets how long.
struct Target {
  std::vector<std::string> command;
  std::vector<int32_t> processes;
  std::vector<int32_t> threads;
  bool all_cpus = false;
  std::vector<int> cpus;
  std::string cgroup;
  bool may_create_cgroup = true;
  // If set, it lists the processes in the place of `processes`, and any of them may have ended.
  std::function<std::vector<int32_t>()> family;

  bool is_cpus() const { return all_cpus || !cpus.empty(); }
  bool is_command() const { return processes.empty() && threads.empty() && !is_cpus() && cgroup.empty(); }
  std::string describe() const;
};

// A target whose events are open.
struct Attachment {
  std::vector<int32_t> running_processes;  // Those that began earlier, whose past no record will tell.
  bool per_thread = false;                 // Each thread counts its own periods.
  std::unique_ptr<JobCgroup> job_cgroup;
};

// `command` is null if the target has none.
Attachment attach(const Target& target, const Command* command, const KernelSupport& support, Session& session);

}  // namespace stipple
