#include "capture/job_threads.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

size_t count_threads(int32_t pid) {
  struct stat directory {};
  return stat(fmt::format("/proc/{}/task", pid).c_str(), &directory) == 0 ? directory.st_nlink - 2 : 0;
}

}  // namespace

std::vector<JobThreads::Thread*> JobThreads::look(const std::function<void(const Thread&)>& on_end) {
  add_children(self_);
  std::vector<Thread*> active;
  std::set<int32_t> counted;
  // What is added meanwhile has a higher id as a rule, and so is seen in the same round.
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry->second;
    const int32_t pid = thread.pid;
    const auto times = thread.watch.times();
    if (!times) {
      const Thread ended = std::move(thread);
      if (--thread_counts_[pid] == 0) thread_counts_.erase(pid);
      entry = threads_.erase(entry);
      on_end(ended);
      // It may have started a thread last of all, and its children have passed to the main thread.
      if (Thread* main = find(pid)) main->runnable = true;
      continue;
    }
    if (std::exchange(thread.times, *times) != *times || thread.runnable) {
      active.push_back(&thread);
      add_children(thread.watch);
      if (counted.insert(pid).second && count_threads(pid) != thread_counts_[pid]) add_threads(pid);
    }
    ++entry;
  }
  return active;
}

void JobThreads::end_all(const std::function<void(const Thread&)>& on_end) {
  look(on_end);
  thread_counts_.clear();
  for (const auto& [tid, thread] : std::exchange(threads_, {})) on_end(thread);
}

JobThreads::Thread* JobThreads::find(int32_t tid) {
  const auto entry = threads_.find(tid);
  return entry == threads_.end() ? nullptr : &entry->second;
}

void JobThreads::add_children(const ThreadWatch& parent) {
  const std::string children = parent.read("children");
  for (const std::string_view word : split(children, ' ')) {
    const auto pid = parse_number<int32_t>(word);
    if (pid && !has_process(*pid)) add_threads(*pid);
  }
}

void JobThreads::add_threads(int32_t pid) {
  for (const int32_t tid : list_threads(pid)) {
    if (threads_.contains(tid)) continue;
    threads_.emplace(tid, Thread{pid, tid, ThreadWatch(pid, tid)});
    ++thread_counts_[pid];
  }
}

}  // namespace stipple
