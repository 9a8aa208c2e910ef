// One live recording, from opening the events to the command's exit status.
//
// The calling thread drains the rings and handles signals, and does nothing that can wait for a disk. A second thread
// resolves the records and feeds the sink.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "capture/command.h"
#include "capture/session.h"
#include "capture/target.h"
#include "capture/thread_stopper.h"
#include "model/profile.h"
#include "model/sample.h"
#include "pmu/plan.h"
#include "record/signals.h"
#include "record/timer_watch.h"

namespace stipple {

class ResolvingThread;
class WholeStacks;

struct RecordOptions {
  Target target;
  SamplingRequest sampling;
  uint64_t duration = 0;  // 0 for no limit.
  bool wall = false;      // With the time that threads wait.
  bool embedded = false;  // In another program, whose signals and limits stay as they are.
  // The kernel follows frame pointers as well, which lead across Go's stacks.
  bool frame_pointer_chains = false;
  bool whole_stacks = false;
  bool may_do_without_events = false;  // Where perf events are refused, a command is sampled by stopping it.
};

inline bool watches_whole_cpus(const Target& target) { return target.is_cpus() && target.cgroup.empty(); }
// The events that a recording with these options opens on this machine.
Plan plan_recording(const RecordOptions& options, const KernelSupport& support);
// Lifts the soft limit on open files: events take one for each thread and CPU.
void allow_most_descriptors();
// Takes the signals that have come, and sends the command those it has not had. Returns whether one asked to stop.
bool pass_on_signals(Signals& signals, const Command* command);

class Recorder {
 public:
  enum class Stop : uint8_t { kTargetEnded, kTimeUp, kInterrupted, kFailed };

  // Opens the events and describes them in `profile`, which has none yet. The command does not run before record().
  Recorder(RecordOptions options, Profile& profile);

  // Records until the target ends, the time is up or a signal says so. `tick` runs on the sink's thread, at least four
  // times a second. If this throws, the command runs on.
  Stop record(SampleSink& sink, const std::function<void()>& tick);

  // For the sink and for `tick`. The first ends the recording as if its time were up.
  void request_stop();
  const LiveStatus& status() const { return status_; }

  int32_t command_pid() const { return command_ ? command_->pid() : kUnknownId; }
  // False before record() has let it start.
  bool has_command() const { return command_ && command_->is_released(); }
  // Sends the command SIGTERM.
  void terminate_command();
  // Waits for the command, and passes signals on to it. Nothing if there is none, or if the time ran out first.
  std::optional<Command::Ending> wait_for_command(std::optional<uint64_t> timeout = std::nullopt);
  // Names those that still run of the processes that the command had started by the recording's end; empty if none.
  std::string survivors() const;

 private:
  // Returns whether stops are to be the only source of samples.
  bool prepare_stops();
  Stop record_without_events(SampleSink& sink, const std::function<void()>& tick);
  void describe_origin();
  void describe_run(const std::vector<std::string>& notes);
  Stop drain_until_stopped(RecordQueue& queue, WholeStacks* whole_stacks, const std::function<bool()>& failed);
  void finish_resolving(ResolvingThread& resolving);
  // Those that are sampled as a whole; none for a job.
  std::vector<int> whole_cpus() const;
  void account(uint64_t sampled_time, uint64_t exits, const TimerWatch& watch);
  void note_ending(Stop stop);

  RecordOptions options_;
  Profile& profile_;
  std::unique_ptr<Command> command_;
  Signals signals_;
  KernelSupport support_;
  std::unique_ptr<ThreadStopper> stopper_;
  // Before the session, so that the job's cgroup is removed after the events on it are closed.
  Attachment attachment_;
  std::optional<Session> session_;
  std::vector<int32_t> unfinished_;  // The command's processes whose exit was not seen.
  uint64_t earlier_shortages_ = descriptor_shortages();
  LiveStatus status_;
  std::atomic<bool> stop_requested_ = false;
};

}  // namespace stipple
