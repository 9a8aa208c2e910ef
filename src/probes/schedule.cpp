#include "probes/schedule.h"

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"

namespace stipple::probes {
namespace {

constexpr uint32_t kMostCpus = 1 << 16;
// Only a damaged recording jumps so far, and catching up with it would never end.
constexpr uint64_t kMostTicksAtOnce = 100'000'000;

Schedule::Source choose_source(const Probe& probe, const std::vector<Schedule::Source>& sources) {
  const Schedule::Source* best = nullptr;
  for (const Schedule::Source& source : sources) {
    if (source.interval <= probe.interval && (best == nullptr || source.interval > best->interval)) best = &source;
  }
  if (best != nullptr) return *best;
  const uint64_t fastest = std::ranges::min(sources, {}, &Schedule::Source::interval).interval;
  throw Error("{} is faster than the recording: the limit is its own rate, {}", probe.name,
              fastest <= kSecond ? fmt::format("{} Hz", kSecond / fastest) : fmt::format("a sample in {} ns", fastest));
}

}  // namespace

Schedule::Schedule(const Program& program, FiringSink& sink, std::optional<uint32_t> tick_cpu)
    : program_(program), sink_(sink), tick_cpu_(tick_cpu), latest_{.cpu = tick_cpu.value_or(0)} {}

void Schedule::begin(uint64_t time, const std::vector<Source>& sources) {
  for (size_t i = 0; i < program_.probes.size(); ++i) {
    const Probe& probe = program_.probes[i];
    if (probe.clauses.empty()) continue;
    if (probe.kind == Probe::Kind::kTick && time != 0 && time <= INT64_MAX) {
      ticks_.push_back({i, probe.interval, time + probe.interval});
      next_tick_ = std::min(next_tick_, ticks_.back().due);
    } else if (probe.kind == Probe::Kind::kProfile && !sources.empty()) {
      timers_.push_back({i, probe.interval, choose_source(probe, sources)});
    }
  }
  // Ticks that are due together fire in the order of their first clauses.
  std::ranges::sort(
      ticks_, {}, [&](const Tick& tick) { return std::pair(program_.probes[tick.probe].clauses.front(), tick.probe); });
  if (!sources.empty()) clock_ = std::ranges::min(sources, {}, &Source::interval);
  time_ = time;
  fire(kBeginProbe, {.time = time, .cpu = latest_.cpu});
}

void Schedule::fire(size_t probe, const Firing& firing) { exited_ = exited_ || !sink_.fire(probe, firing); }

void Schedule::advance(uint64_t time) {
  while (next_tick_ <= time && next_tick_ != UINT64_MAX && !exited_) {
    Tick& tick = *std::ranges::min_element(ticks_, {}, &Tick::due);
    if (time > INT64_MAX || (time - tick.due) / tick.interval > kMostTicksAtOnce) {
      throw Error("the time jumps by {:.0f} seconds between two samples, which is too far for {}",
                  to_seconds(time - time_), program_.probes[tick.probe].name);
    }
    latest_.time = time_ = tick.due;
    fire(tick.probe, latest_);
    tick.due += tick.interval;
    next_tick_ = std::ranges::min(ticks_, {}, &Tick::due).due;
  }
  if (!exited_) time_ = std::max(time_, time);
}

uint64_t Schedule::count_firings(ProfileTimer& timer, const Sample& sample) {
  if (timer.source.interval == 0) return sample.count;
  // With one tally for all, CPUs or threads that take turns would fire unevenly.
  const bool has_cpu = sample.cpu < kMostCpus;
  const size_t lane = has_cpu ? 2 * size_t{sample.cpu} : 2 * size_t{index_of(sample.thread)} + 1;
  while (timer.covered.size() <= lane) {
    // Lanes start at scattered points of the interval, so that those with few samples get their share on average.
    timer.covered.push_back((timer.covered.size() / 2 * 0x9e3779b97f4a7c15) % timer.interval);
  }
  const uint64_t covered = timer.covered[lane] + timer.source.time_of(sample);
  timer.covered[lane] = covered % timer.interval;
  const uint64_t firings = covered / timer.interval;
  timer.firings += firings;
  timer.repeats += firings - std::min(firings, sample.count);
  return firings;
}

void Schedule::add(const Sample& sample, uint64_t pc, uint64_t lateness) {
  advance(sample.time);
  if (program_.options.cpu && sample.cpu != static_cast<uint32_t>(*program_.options.cpu)) {
    (sample.cpu == kUnknownCpu ? on_unknown_cpus_ : on_other_cpus_) += sample.count;
    return;
  }
  has_samples_ = true;
  if (thread_times_.size() <= index_of(sample.thread)) thread_times_.resize(index_of(sample.thread) + 1);
  uint64_t& thread_time = thread_times_[index_of(sample.thread)];
  Firing firing{sample.time, 1, 0, pc, thread_time, sample.thread, sample.stack, sample.cpu};
  if (sample.event == clock_.event) {
    firing.thread_time = thread_time += clock_.time_of(sample);
    if (!tick_cpu_ || sample.cpu == *tick_cpu_) latest_ = firing;
  }
  firing.lateness = lateness;
  for (ProfileTimer& timer : timers_) {
    firing.count = sample.event == timer.source.event ? count_firings(timer, sample) : 0;
    if (firing.count != 0) fire(timer.probe, firing);
  }
}

void Schedule::warn_of_cpu_option(const Surroundings& surroundings) const {
  const auto warn = [&](uint64_t samples, std::string_view cause) {
    if (samples == 0) return;
    surroundings.warn(fmt::format("the option cpu={} passed over {} {}", program_.options.cpu.value_or(0),
                                  count_of(samples, "sample"), cause));
  };
  warn(on_unknown_cpus_, "without a CPU number");
  if (!has_samples_) warn(on_other_cpus_, "of other CPUs, and found none of its own");
}

void Schedule::warn_of_repeats(const Surroundings& surroundings) const {
  for (const ProfileTimer& timer : timers_) {
    // Rounded periods cause a few.
    if (timer.repeats <= timer.firings / 100) continue;
    surroundings.warn(fmt::format("{} is faster than part of the recording, so {} of its {} repeated a sample",
                                  program_.probes[timer.probe].name, with_commas(timer.repeats),
                                  count_of(timer.firings, "firing")));
  }
}

void Schedule::end() { sink_.fire(kEndProbe, {.time = time_, .cpu = latest_.cpu}); }

}  // namespace stipple::probes
