// Accounts for every deadline of the timers that run on whole CPUs. It reads no clock and no record itself.
//
// The kernel keeps each timer on a grid, and passes over a deadline once the next has come. A sample carries no
// deadline, so the grid is fitted to the earliest of the recent arrivals.
//
// What always holds: a deadline ends as one sample, one catch-up or one drop, and as a catch-up only if what was seen
// of its CPU proves that it was idle at that moment.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/profile.h"

namespace stipple {

class TimerAccount {
 public:
  struct Timer {
    EventId event{};
    uint32_t cpu = 0;
    uint64_t period = 0;
  };
  // Stands in for a firing that an idle CPU slept through. `time` is when that became certain.
  using CatchUp = std::function<void(const Timer& timer, uint64_t time, uint64_t lateness)>;

  // The timers were started between `earliest_start` and `latest_start`.
  TimerAccount(std::span<const Timer> timers, uint64_t earliest_start, uint64_t latest_start, CatchUp catch_up);

  // Call these in the order of their times. Each first settles the deadlines that have been passed over.
  // Returns the sample's lateness, which is 0 for an event that is no timer.
  uint64_t on_sample(uint64_t time, uint32_t cpu, EventId event, bool is_idle);
  void on_switch(uint64_t time, uint32_t cpu, bool was_idle, bool is_idle);
  void advance(uint64_t time);
  // Records may be missing, so nothing is known of any CPU until it shows itself again.
  void on_loss();
  // The timers were stopped at `time` or later.
  void finish(uint64_t time);

  uint64_t drops() const { return drops_; }
  // The periods of one event's drops, on all CPUs.
  uint64_t dropped_time(EventId event) const;

 private:
  enum class State : uint8_t { kUnseen, kIdle, kNotProvenIdle };

  struct Grid {
    Timer timer;
    // A little before the true deadline, so that an arrival is never taken for a late one of the deadline before.
    uint64_t due = 0;
    std::optional<State> state_when_due;  // Set once the CPU has changed since.
    uint64_t awaiting_proof = 0;          // Deadlines that passed before anything was seen of the CPU.
    // The least time from `due` to an arrival, in this window of arrivals and in the one before.
    uint64_t least = UINT64_MAX;
    uint64_t least_before = UINT64_MAX;
    uint64_t arrivals = 0;
    uint64_t drops = 0;

    uint64_t arrive(uint64_t time);
  };
  struct Cpu {
    State state = State::kUnseen;
    std::vector<Grid> grids;
  };

  void observe(Cpu& cpu, uint64_t time, bool was_idle, bool is_idle);
  void drop(Grid& grid, uint64_t count);
  void settle(Grid& grid, State state, uint64_t time);

  std::vector<Cpu> cpus_;
  CatchUp catch_up_;
  uint64_t next_settlement_ = 0;  // No deadline is passed over before this.
  uint64_t drops_ = 0;
};

}  // namespace stipple
