#pragma once

#include <cstdint>
#include <string>

#include "capture/thread_stopper.h"
#include "capture/thread_watch.h"
#include "model/quality.h"

namespace stipple {

std::string short_transfer_warning(uint64_t stops);

// Requests stops, and adds up what they cost the job.
class StopAccount {
 public:
  struct Request {
    uint64_t time = 0;  // 0 if none is open.
    ThreadWatch::Times times;

    // An exec may remove a thread without an answer, and give its id to another.
    bool is_open(uint64_t at) const;
  };

  explicit StopAccount(ThreadStopper& stopper) : stopper_(stopper) {}

  // The result is not open if the thread cannot be stopped.
  Request request(int32_t tid, const ThreadWatch& watch, const ThreadWatch::Times& times);
  // Releases the thread as StoppedThread does, and closes the request. `times` are from during the stop.
  bool release(StoppedThread& thread, Request& request, const ThreadWatch::Times& times);

  // Sets the counters, and notes any refusal or harm.
  void report(Quality& quality) const;
  // As in "1,998 stops, 0.050 s in all".
  std::string summary() const;
  bool was_refused() const { return !refused_.empty(); }

 private:
  ThreadStopper& stopper_;
  uint64_t stops_ = 0;
  uint64_t stopped_time_ = 0;
  uint64_t short_transfers_ = 0;
  std::string refused_;  // The name of the first such thread.
};

}  // namespace stipple
