// Turns samples and the passing of time into firings, in the order of their times. It reads no clock.
//
// A tick is due at the start plus a whole number of intervals, so that nothing adds up to drift, and it fires before
// any later sample. A profile probe follows the samples of one event, and fires whenever a CPU's samples have covered
// another interval: at every sample if the event was made for it, and at some if the event is faster.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/sample.h"
#include "probes/firing.h"
#include "probes/program.h"

namespace stipple::probes {

class Schedule {
 public:
  // The samples of one event, each of which stands for `interval` of CPU time. With 0, each sample fires once.
  struct Source {
    EventId event{};
    uint64_t interval = 0;
    bool by_period = false;  // Each sample's own period says how much time, and `interval` is only the usual.

    uint64_t time_of(const Sample& sample) const { return by_period ? sample.period : sample.count * interval; }
  };

  // Ticks look at what runs on `tick_cpu` or, without one, at the latest sample of all.
  Schedule(const Program& program, FiringSink& sink, std::optional<uint32_t> tick_cpu = std::nullopt);

  // Fires BEGIN. Each profile probe takes the slowest source that is fast enough, and it throws if there is none.
  // With a `time` of 0 no tick fires.
  void begin(uint64_t time, const std::vector<Source>& sources);
  // A live sample may know its `pc` and its `lateness`.
  void add(const Sample& sample, uint64_t pc = 0, uint64_t lateness = 0);
  // Says that all samples before `time` have been added.
  void advance(uint64_t time);
  // Fires END.
  void end();

  bool has_exited() const { return exited_; }
  // UINT64_MAX if there is none.
  uint64_t next_tick() const { return next_tick_; }
  // Warns if the option cpu has left no sample, or has left out some whose CPU is unknown.
  void warn_of_cpu_option(const Surroundings& surroundings) const;
  // Warns of profile probes that begin() accepted, but that turned out faster than many of the samples.
  void warn_of_repeats(const Surroundings& surroundings) const;

 private:
  struct Tick {
    size_t probe;
    uint64_t interval;
    uint64_t due;
  };
  struct ProfileTimer {
    size_t probe;
    uint64_t interval;
    Source source;
    std::vector<uint64_t> covered;  // Of the present interval, for each lane.
    uint64_t firings = 0;
    uint64_t repeats = 0;  // Those beyond the first at a sample.
  };

  uint64_t count_firings(ProfileTimer& timer, const Sample& sample);
  void fire(size_t probe, const Firing& firing);

  const Program& program_;
  FiringSink& sink_;
  std::optional<uint32_t> tick_cpu_;
  std::vector<Tick> ticks_;
  std::vector<ProfileTimer> timers_;
  Source clock_;  // The fastest, which measures the threads' times.
  std::vector<uint64_t> thread_times_;
  Firing latest_;  // On the ticks' CPU.
  uint64_t time_ = 0;
  uint64_t next_tick_ = UINT64_MAX;
  uint64_t on_other_cpus_ = 0;
  uint64_t on_unknown_cpus_ = 0;
  bool has_samples_ = false;
  bool exited_ = false;
};

}  // namespace stipple::probes
