#include "resolve/task_table.h"

#include <algorithm>

#include "base/clock.h"

namespace stipple {
namespace {

constexpr uint64_t kLongestExit = 5 * kSecond;

}  // namespace

ThreadState& TaskTable::thread(int32_t pid, int32_t tid) {
  const auto [entry, is_new] = threads_.try_emplace(tid);
  ThreadState& state = entry->second;
  if (is_new || state.pid != pid) {
    if (!is_new) --process(state.pid).threads;
    state = {.pid = pid};
    ++process(pid).threads;
  }
  return state;
}

int32_t TaskTable::parent_of(int32_t pid) const {
  const auto found = processes_.find(pid);
  return found == processes_.end() ? kUnknownId : found->second.parent;
}

std::vector<int32_t> TaskTable::unfinished_processes() const {
  std::vector<int32_t> pids;
  for (const auto& [tid, state] : threads_) {
    const auto owner = processes_.find(state.pid);
    // In its last moments a thread has given up its id, and its exit was told under that.
    if (!state.exited && tid != kUnknownId && owner != processes_.end() && owner->second.birth_seen)
      pids.push_back(state.pid);
  }
  std::ranges::sort(pids);
  pids.erase(std::ranges::unique(pids).begin(), pids.end());
  return pids;
}

void TaskTable::on_fork(const ForkEvent& event) {
  const ThreadState& parent = thread(event.parent_pid, event.parent_tid);
  const std::string name = parent.name;
  thread(event.pid, event.tid) = {.pid = event.pid, .name = name, .cgroup = parent.cgroup};
  if (event.pid == event.parent_pid) return;
  ProcessState& child = process(event.pid);
  const int threads = child.threads;
  child = process(event.parent_pid);
  child.name = name;
  child.parent = event.parent_pid;
  child.threads = threads;
  child.birth_seen = true;
  child.just_executed = false;
  if (!event.inherits_maps) child.space.clear();
}

void TaskTable::on_name(const NameEvent& event) {
  ThreadState& named = thread(event.pid, event.tid);
  // A thread that calls exec takes over the id of the main thread, which has exited for it.
  if (event.exec) named = {.pid = event.pid, .cgroup = named.cgroup};
  named.name = event.name;
  named.row.reset();
  ProcessState& owner = process(event.pid);
  if (event.tid == event.pid) owner.name = event.name;
  if (!event.exec) return;
  // No record tells of the end of the id that the thread had before.
  for (auto other = threads_.begin(); owner.threads > 1 && other != threads_.end(); ++other) {
    if (other->second.pid == event.pid && other->first != event.tid) other->second.exited = true;
  }
  owner.space.clear();
  owner.described = owner.just_executed = true;
  owner.launching = false;
}

void TaskTable::on_exit(const ExitEvent& event) {
  thread(event.pid, event.tid).exited = true;
  exits_.push_back(event);
}

void TaskTable::forget_ended(uint64_t time) {
  for (; !exits_.empty() && exits_.front().time + kLongestExit < time; exits_.pop_front()) {
    const auto found = threads_.find(exits_.front().tid);
    if (found == threads_.end() || !found->second.exited) continue;
    const int32_t pid = found->second.pid;
    threads_.erase(found);
    if (--process(pid).threads <= 0) processes_.erase(pid);
  }
}

}  // namespace stipple
