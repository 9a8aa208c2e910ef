// Keeps time for a live recording, on the resolving thread. On whole CPUs it adds a sample in the idle routine for each
// timer firing that an idle CPU slept through.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "capture/cpu_listener.h"
#include "pmu/plan.h"
#include "record/timer_account.h"

namespace stipple {

// What a live recording knows beyond its samples.
struct LiveStatus {
  // Of the sample that is being delivered. Only timers on whole CPUs have a lateness.
  RuntimeAddress ip;
  uint64_t lateness = 0;

  uint64_t complete_until = 0;  // All samples before this time have been delivered.
  uint64_t timer_drops = 0;     // Firings on whole CPUs that gave no sample, and were not proven idle.
};

// The period of an event that fires whatever its CPU does, or else 0.
uint64_t steady_period(const PlannedEvent& planned);

class TimerWatch final : public CpuListener {
 public:
  // `cpus` are those that are sampled as a whole. The events were started between the two times.
  TimerWatch(std::span<const PlannedEvent> plan, std::span<const int> cpus, uint64_t earliest_start,
             uint64_t latest_start, RawSink& sink, LiveStatus& status);

  void on_sample(const RawSample& sample) override;
  void on_switch(uint64_t time, uint32_t cpu, int32_t old_pid, int32_t new_pid) override;
  void on_loss() override { account_.on_loss(); }
  void on_progress(uint64_t time) override;
  // The events were stopped at `time` or later.
  void finish(uint64_t time);
  uint64_t dropped_time(EventId event) const { return account_.dropped_time(event); }

 private:
  bool is_idle(int32_t pid) const { return pid == 0 && sees_all_processes_; }
  void catch_up(const TimerAccount::Timer& timer, uint64_t time, uint64_t lateness);

  RawSink& sink_;
  LiveStatus& status_;
  TimerAccount account_;
  bool sees_all_processes_;
  std::optional<RuntimeAddress> idle_routine_;  // Looked up when it is first needed, since that is slow.
};

}  // namespace stipple
