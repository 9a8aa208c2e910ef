#include "record/timer_account.h"

#include <algorithm>
#include <utility>

namespace stipple {
namespace {

// The kernel restarts a timer when it throttles or rearranges events, so the fit must be able to forget.
constexpr uint64_t kWindow = 128;
constexpr uint64_t kMarginsInPeriod = 32;

}  // namespace

TimerAccount::TimerAccount(std::span<const Timer> timers, uint64_t earliest_start, uint64_t latest_start,
                           CatchUp catch_up)
    : catch_up_(std::move(catch_up)) {
  for (const Timer& timer : timers) {
    cpus_.resize(std::max<size_t>(cpus_.size(), timer.cpu + 1));
    const uint64_t periods = (latest_start - earliest_start) / timer.period + 1;
    cpus_[timer.cpu].grids.push_back({timer, earliest_start + periods * timer.period});
  }
}

uint64_t TimerAccount::Grid::arrive(uint64_t time) {
  const uint64_t margin = timer.period / kMarginsInPeriod;
  if (time < due) {
    due = time - margin;
    least = least_before = UINT64_MAX;
  }
  least = std::min(least, time - due);
  const uint64_t lateness = time - due - std::min(least, least_before);
  due += timer.period;
  state_when_due.reset();
  if (++arrivals % kWindow == 0) {
    const uint64_t shift = least - std::min(least, margin);
    due += shift;
    least_before = std::exchange(least, UINT64_MAX) - shift;
  }
  return lateness;
}

void TimerAccount::drop(Grid& grid, uint64_t count) {
  grid.drops += count;
  drops_ += count;
}

uint64_t TimerAccount::dropped_time(EventId event) const {
  uint64_t time = 0;
  for (const Cpu& cpu : cpus_) {
    for (const Grid& grid : cpu.grids) time += grid.timer.event == event ? grid.drops * grid.timer.period : 0;
  }
  return time;
}

void TimerAccount::settle(Grid& grid, State state, uint64_t time) {
  state = std::exchange(grid.state_when_due, std::nullopt).value_or(state);
  if (state == State::kIdle) catch_up_(grid.timer, time, time - grid.due);
  if (state == State::kUnseen) ++grid.awaiting_proof;
  if (state == State::kNotProvenIdle) drop(grid, 1);
  grid.due += grid.timer.period;
}

void TimerAccount::advance(uint64_t time) {
  // Each round settles the earliest, so that catch-ups come in the order of their times.
  while (next_settlement_ <= time && next_settlement_ != UINT64_MAX) {
    const uint64_t moment = std::exchange(next_settlement_, UINT64_MAX);
    for (Cpu& cpu : cpus_) {
      for (Grid& grid : cpu.grids) {
        if (grid.due + grid.timer.period <= moment) settle(grid, cpu.state, moment);
        next_settlement_ = std::min(next_settlement_, grid.due + grid.timer.period);
      }
    }
  }
}

void TimerAccount::observe(Cpu& cpu, uint64_t time, bool was_idle, bool is_idle) {
  // The first sight of a CPU also tells its past, since any switch would have been seen earlier.
  if (cpu.state == State::kUnseen) cpu.state = was_idle ? State::kIdle : State::kNotProvenIdle;
  for (Grid& grid : cpu.grids) {
    for (; grid.awaiting_proof > 0; --grid.awaiting_proof) {
      if (was_idle) catch_up_(grid.timer, time, time - (grid.due - grid.awaiting_proof * grid.timer.period));
      if (!was_idle) drop(grid, 1);
    }
    const uint64_t least = std::min(grid.least, grid.least_before);
    const uint64_t deadline = grid.due + (least == UINT64_MAX ? 0 : least);
    if (deadline <= time && !grid.state_when_due) grid.state_when_due = cpu.state;
  }
  cpu.state = is_idle ? State::kIdle : State::kNotProvenIdle;
}

uint64_t TimerAccount::on_sample(uint64_t time, uint32_t cpu, EventId event, bool is_idle) {
  advance(time);
  if (cpu >= cpus_.size()) return 0;
  observe(cpus_[cpu], time, is_idle, is_idle);
  for (Grid& grid : cpus_[cpu].grids) {
    if (grid.timer.event != event) continue;
    const uint64_t lateness = grid.arrive(time);
    next_settlement_ = std::min(next_settlement_, grid.due + grid.timer.period);
    return lateness;
  }
  return 0;
}

void TimerAccount::on_switch(uint64_t time, uint32_t cpu, bool was_idle, bool is_idle) {
  advance(time);
  if (cpu < cpus_.size()) observe(cpus_[cpu], time, was_idle, is_idle);
}

void TimerAccount::on_loss() {
  for (Cpu& cpu : cpus_) {
    cpu.state = State::kNotProvenIdle;
    for (Grid& grid : cpu.grids) drop(grid, std::exchange(grid.awaiting_proof, 0));
  }
}

void TimerAccount::finish(uint64_t time) {
  advance(time);
  for (Cpu& cpu : cpus_) {
    for (Grid& grid : cpu.grids) {
      // A busy CPU's last firing may have been on its way, so it is no drop.
      if (grid.due <= time && grid.state_when_due.value_or(cpu.state) == State::kIdle) settle(grid, cpu.state, time);
    }
  }
  on_loss();
}

}  // namespace stipple
