// Stops threads of the command for a moment, with ptrace.
//
// What always holds: no signal is sent, and a thread is traced only from the request to its release. The kernel ends
// such a stop by itself when the tracer dies, so nothing that happens to this process leaves a job stopped. In between,
// the job may use debuggers and set-user-ID programs.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "capture/stopped_thread.h"

namespace stipple {

// It belongs to one thread, which gets SIGCHLD when there is something to serve. While it exists, the job's orphans
// become children of this process, because Yama lets a user trace only descendants.
class ThreadStopper {
 public:
  // Tries it on a child. Returns why threads cannot be stopped here and what lifts that, or nothing.
  static std::string refusal();

  // The ending of `command` is left for its Command to take.
  explicit ThreadStopper(int32_t command);
  ThreadStopper(const ThreadStopper&) = delete;
  ThreadStopper& operator=(const ThreadStopper&) = delete;
  ~ThreadStopper();

  // Asks a thread to stop, which it does when it next runs. On failure errno says why.
  bool request(int32_t tid);
  // Shows `visit` each thread that has stopped, and releases it. Does not wait.
  void serve(const std::function<void(StoppedThread&)>& visit = nullptr);
  // Releases the threads that were asked to stop, and waits a moment for that. Any that is slower needs serve().
  void settle();

 private:
  void reap_until_closed();
  bool has_traced();
  void set_traced(int32_t tid, bool traced);

  int32_t command_;
  std::set<int32_t> reading_;  // Those that repeat a read that their stop cut short.
  std::mutex mutex_;
  std::condition_variable closing_;
  std::set<int32_t> traced_;  // Also some that an exec has removed without a word.
  bool closed_ = false;
  std::thread reaper_;
};

}  // namespace stipple
