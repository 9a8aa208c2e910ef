#include "capture/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

// Threads that start threads as fast as they are attached could keep this up for ever. By then nearly every new thread
// descends from an attached one.
constexpr int kMostAttachRounds = 16;

// Opens `scope` on every thread of a process, and looks again until no new one has appeared.
bool attach_threads(int32_t pid, Scope scope, Session& session) {
  std::set<int32_t> seen;
  bool attached = false;
  for (int round = 0; round < kMostAttachRounds; ++round) {
    const size_t known = seen.size();
    for (const int32_t tid : list_threads(pid)) {
      scope.tid = tid;
      scope.may_be_duplicate = scope.may_be_duplicate || round > 0;
      if (seen.insert(tid).second && session.open(scope)) attached = true;
    }
    if (seen.size() == known) break;
  }
  return attached;
}

Attachment attach_running(const Target& target, Session& session) {
  std::set<int32_t> processes;
  for (const int32_t id : target.processes) {
    const auto pid = process_of(id);
    if (!pid || (processes.insert(*pid).second && !attach_threads(*pid, {.with_descendants = true}, session))) {
      fail_to_find("process", id);
    }
  }
  const std::set<int32_t> whole = processes;
  for (const int32_t tid : std::set(target.threads.begin(), target.threads.end())) {
    const auto pid = process_of(tid);
    if (pid && whole.contains(*pid)) continue;
    if (!pid || !session.open({.tid = tid, .tracked = false})) fail_to_find("thread", tid);
    // Any thread of its process may map code that this one then runs.
    if (processes.insert(*pid).second) attach_threads(*pid, {.sampled = false, .with_descendants = true}, session);
  }
  return {.running_processes = {processes.begin(), processes.end()}, .per_thread = true};
}

// The later rounds find the children that were born before their parents had events to pass on.
Attachment attach_family(const Target& target, Session& session) {
  constexpr int kMostRounds = 3;
  std::set<int32_t> processes;
  bool attached = false;
  for (int round = 0; round < kMostRounds; ++round) {
    const size_t known = processes.size();
    const Scope scope{.with_descendants = true, .may_be_duplicate = round > 0};
    for (const int32_t pid : target.family()) {
      if (processes.insert(pid).second && attach_threads(pid, scope, session)) attached = true;
    }
    if (processes.size() == known) break;
  }
  if (!attached) throw Error("the processes have ended");
  return {.running_processes = {processes.begin(), processes.end()}, .per_thread = true};
}

Attachment attach_cpus(const Target& target, const KernelSupport& support, Session& session) {
  const std::vector<int> online = online_cpus();
  for (const int cpu : target.cpus) {
    if (std::ranges::count(online, cpu) == 0) throw Error("CPU {} is not online; {} are", cpu, fmt::join(online, ","));
  }
  const std::string directory = target.cgroup.empty() ? "" : find_cgroup(target.cgroup);
  if (!support.may_sample_cpus) {
    throw Error("no permission to sample {}; run as root, or 'sudo sysctl kernel.perf_event_paranoid=0'",
                directory.empty() ? "whole CPUs" : "a cgroup");
  }
  if (directory.empty()) {
    session.open({.cpus = target.cpus});
    return {.running_processes = list_processes()};
  }
  const Descriptor cgroup = open_cgroup(directory);
  if (!cgroup) throw Error("cannot open {}: {}", directory, describe_errno());
  session.open({.cgroup = cgroup.get(), .cpus = target.cpus});
  return {.running_processes = processes_in_cgroup(directory)};
}

Attachment attach_command(const Target& target, const Command& command, const KernelSupport& support,
                          Session& session) {
  auto cgroup = target.may_create_cgroup && support.may_sample_cpus ? JobCgroup::create() : nullptr;
  // A kernel may have cgroups and yet no perf events on them.
  if (cgroup && open_perf_event(dummy_attribute(), cgroup->descriptor(), online_cpus().front(), PERF_FLAG_PID_CGROUP) &&
      cgroup->add(command.pid())) {
    session.open({.cgroup = cgroup->descriptor()});
    return {.job_cgroup = std::move(cgroup)};
  }
  if (!session.open({.tid = command.pid(), .with_descendants = true, .from_exec = true})) {
    throw Error("{} was ended before it could start", command.program());
  }
  return {.per_thread = true};
}

}  // namespace

std::string Target::describe() const {
  if (is_command()) return fmt::format("{}", fmt::join(command, " "));
  std::vector<std::string> parts;
  if (!processes.empty()) parts.push_back(fmt::format("process {}", fmt::join(processes, ",")));
  if (!threads.empty()) parts.push_back(fmt::format("thread {}", fmt::join(threads, ",")));
  if (!cgroup.empty()) parts.push_back("cgroup " + cgroup);
  if (is_cpus()) parts.push_back(cpus.empty() ? "all CPUs" : fmt::format("CPU {}", fmt::join(cpus, ",")));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Attachment attach(const Target& target, const Command* command, const KernelSupport& support, Session& session) {
  if (!target.is_command() && !is_proc_ours()) {
    throw Error("/proc is not that of this PID namespace; mount its own, as 'unshare --mount-proc' does");
  }
  if (target.is_cpus() || !target.cgroup.empty()) return attach_cpus(target, support, session);
  if (target.family) return attach_family(target, session);
  if (!target.is_command()) return attach_running(target, session);
  if (command == nullptr) throw UsageError("nothing to record: give a command, or one of -p, -t, -a, -C and -G");
  return attach_command(target, *command, support, session);
}

}  // namespace stipple
