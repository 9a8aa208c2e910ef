// Follows the threads of this process's descendants by looking at /proc, where no perf event may tell of them.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "capture/thread_watch.h"

namespace stipple {

class JobThreads {
 public:
  struct Thread {
    int32_t pid;
    int32_t tid;
    ThreadWatch watch;
    ThreadWatch::Times times;  // As of the last look.
    bool runnable = true;      // While this is set, a look takes it to be active.
  };

  // Finds the threads that have begun or ended. Returns those that may have run since the last look: the others cost
  // one read each.
  std::vector<Thread*> look(const std::function<void(const Thread&)>& on_end);
  // Takes a last look, after which every thread counts as ended.
  void end_all(const std::function<void(const Thread&)>& on_end);
  // Null if it is not known.
  Thread* find(int32_t tid);
  bool has_process(int32_t pid) const { return thread_counts_.contains(pid); }

 private:
  void add_children(const ThreadWatch& parent);
  void add_threads(int32_t pid);

  ThreadWatch self_{getpid(), getpid()};
  std::map<int32_t, Thread> threads_;
  std::map<int32_t, size_t> thread_counts_;
};

}  // namespace stipple
