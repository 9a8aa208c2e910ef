#include "capture/counters.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "capture/procfs.h"

namespace stipple {

Counters::Counters(std::vector<PlannedEvent> plan, const Target& target, const Command* command)
    : plan_(std::move(plan)), per_thread_(!target.is_cpus() && target.cgroup.empty()), from_exec_(target.is_command()) {
  if (!per_thread_) {
    open_on_cpus(target);
  } else if (!from_exec_) {
    open_on_threads(target);
  } else if (!open({.tid = command->pid(), .with_descendants = true}, -1)) {
    throw Error("{} was ended before it could start", command->program());
  }
}

void Counters::open_on_cpus(const Target& target) {
  const std::vector<int> online = online_cpus();
  const std::string directory = target.cgroup.empty() ? "" : find_cgroup(target.cgroup);
  const Descriptor cgroup = directory.empty() ? Descriptor() : open_cgroup(directory);
  if (!directory.empty() && !cgroup) throw Error("cannot open {}: {}", directory, describe_errno());
  const std::vector<int>& listed = target.cpus.empty() ? online : target.cpus;
  for (const int cpu : std::set(listed.begin(), listed.end())) {
    if (std::ranges::count(online, cpu) == 0) throw Error("CPU {} is not online; {} are", cpu, fmt::join(online, ","));
    open({.cgroup = cgroup.get()}, cpu);
  }
  for (const PlannedEvent& planned : plan_) {
    const auto is_counted = [&](const PlannedEvent& part) {
      return part.event == planned.event && std::ranges::any_of(listed, [&](int cpu) { return runs_on(part, cpu); });
    };
    if (std::ranges::none_of(plan_, is_counted)) {
      throw Error("{} is on CPUs {}, none of which is to be counted", planned.event.name, planned.cpus);
    }
  }
}

// The threads are listed once. One that starts later inherits its events, and would count twice if it also got its own.
void Counters::open_on_threads(const Target& target) {
  std::set<int32_t> processes;
  for (const int32_t id : target.processes) {
    const auto pid = process_of(id);
    if (pid && !processes.insert(*pid).second) continue;
    const size_t before = places_.size();
    for (const int32_t tid : list_threads(pid.value_or(id))) open({.tid = tid, .with_descendants = true}, -1);
    if (places_.size() == before) fail_to_find("process", id);
  }
  for (const int32_t tid : std::set(target.threads.begin(), target.threads.end())) {
    if (processes.contains(process_of(tid).value_or(0))) continue;
    if (!open({.tid = tid}, -1)) fail_to_find("thread", tid);
  }
}

bool Counters::open(const Scope& scope, int cpu) {
  std::vector<Descriptor> place(plan_.size());
  int leader = -1;
  for (size_t i = 0; i < plan_.size(); ++i) {
    if (cpu >= 0 && !runs_on(plan_[i], cpu)) continue;
    if (!plan_[i].joins_group) leader = -1;
    perf_event_attr attribute = plan_[i].attribute;
    attribute.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attribute.inherit = scope.with_descendants;
    // The others of a group start and stop with its leader.
    attribute.disabled = leader < 0;
    attribute.enable_on_exec = leader < 0 && from_exec_;
    place[i] = scope.cgroup >= 0 ? open_perf_event(attribute, scope.cgroup, cpu, PERF_FLAG_PID_CGROUP, leader)
                                 : open_perf_event(attribute, scope.tid, cpu, 0, leader);
    if (!place[i] && errno == ESRCH) return false;
    if (!place[i]) fail_to_open(plan_[i].event.name, scope.tid);
    if (leader < 0) leader = place[i].get();
  }
  places_.push_back(std::move(place));
  return true;
}

void Counters::control(unsigned long request) const {
  for (const std::vector<Descriptor>& place : places_) {
    for (size_t i = 0; i < plan_.size(); ++i) {
      if (place[i] && !plan_[i].joins_group) ioctl(place[i].get(), request, 0);
    }
  }
}

void Counters::start() {
  if (!from_exec_) control(PERF_EVENT_IOC_ENABLE);
}

void Counters::stop() { control(PERF_EVENT_IOC_DISABLE); }

Readings Counters::read_place(const std::vector<Descriptor>& place) const {
  Readings values(plan_.size());
  for (size_t i = 0; i < plan_.size(); ++i) {
    // A pinned event that found no counter reads as the end of a file.
    if (place[i] && ::read(place[i].get(), &values[i], sizeof(Reading)) != sizeof(Reading)) values[i] = {.enabled = 1};
  }
  return values;
}

std::vector<Count> Counters::read() const {
  std::vector<Readings> readings(places_.size());
  std::ranges::transform(places_, readings.begin(), [&](const auto& place) { return read_place(place); });
  return add_up(plan_, readings, per_thread_);
}

std::optional<uint64_t> Counters::followed_time() const {
  if (!from_exec_) return std::nullopt;
  uint64_t longest = 0;
  for (const Reading& reading : read_place(places_.front())) {
    if (reading.enabled != 0 && reading.running == 0) return std::nullopt;  // It may not have been readable.
    longest = std::max(longest, reading.enabled);
  }
  return longest;
}

}  // namespace stipple
