// Samples a command without perf events: at each tick it stops the threads that are at work, and reads their stacks.
//
// What always holds: a sample weighs the CPU time that its thread has used since the last, by the scheduler's own
// count. So ticks may be late, rare or wasted, and the totals stay right.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "capture/job_threads.h"
#include "record/snapshot_reader.h"
#include "record/stop_account.h"

namespace stipple {

// It belongs to the stopping thread, except for deliver().
class StopSampler {
 public:
  StopSampler(ThreadStopper& stopper, uint64_t period, const Quality& quality)
      : stopper_(stopper), period_(period), reader_(quality) {}

  // Reads the threads that have stopped, and asks for the next stops if they are due. Returns when they next are.
  uint64_t step();
  // Whether something was found since the last call that deliver() should see soon.
  bool take_urgency() { return std::exchange(has_new_code_, false) || reader_.has_backlog(); }
  // Stops no more threads.
  void finish();
  // On the resolving thread: tells `sink` of all that has been found.
  void deliver(RawSink& sink);
  // Once that thread has ended. `job_time` is the job's CPU time if that is known, or 0.
  void report(uint64_t job_time, std::string_view refusal, Quality& quality) const;

 private:
  struct Process {
    std::string maps;
    std::string code;  // The lines of `maps` that are executable.
    // A new program has new addresses, and new code cannot run without a page fault.
    std::string program;
    std::string faults;
    uint64_t read_at = 0;
  };
  struct Sampled {
    ThreadWatch::Times at_stop;
    uint64_t weighed = 0;  // The CPU time that is accounted for.
    uint64_t preemptions = 0;
    bool was_preempted = false;
    StopAccount::Request request;
    StackArea area;
    std::string name;
    bool announced = false;
    bool refused = false;
  };

  void tick();
  void request_stop(JobThreads::Thread& thread);
  void read(StoppedThread& stopped);
  // Returns whether the process has gone on to another program.
  bool follow_code(const JobThreads::Thread& thread, Process& process);
  void announce(const JobThreads::Thread& thread, Sampled& sampled);
  void end(const JobThreads::Thread& thread);
  void post(std::function<void(RawSink&)> event);

  ThreadStopper& stopper_;
  uint64_t period_;
  SnapshotReader reader_;
  StopAccount account_{stopper_};
  JobThreads job_;
  std::map<int32_t, Process> processes_;
  std::map<int32_t, Sampled> sampled_;
  bool has_new_code_ = false;

  uint64_t next_tick_ = 0;
  uint64_t own_time_ = 0;   // This thread's CPU time at the last tick.
  uint64_t tick_cost_ = 0;  // A moving average of its growth.
  std::minstd_rand jitter_{std::random_device()()};

  uint64_t samples_ = 0;
  uint64_t sampled_time_ = 0;
  uint64_t seen_time_ = 0;
  uint64_t refused_time_ = 0;

  std::mutex mutex_;
  std::vector<std::function<void(RawSink&)>> events_;
};

}  // namespace stipple
