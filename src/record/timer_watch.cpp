#include "record/timer_watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

std::vector<TimerAccount::Timer> timers_of(std::span<const PlannedEvent> plan, std::span<const int> cpus) {
  std::vector<TimerAccount::Timer> timers;
  for (size_t i = 0; i < plan.size(); ++i) {
    const uint64_t period = steady_period(plan[i]);
    for (size_t k = 0; period != 0 && k < cpus.size(); ++k) {
      timers.push_back({reported_as(plan, i), static_cast<uint32_t>(cpus[k]), period});
    }
  }
  return timers;
}

// 0 if the kernel hides it.
RuntimeAddress find_idle_routine() {
  const std::string text = read_file("/proc/kallsyms").value_or("");
  const std::string_view symbols = text;
  // The compiler may have inlined the first into the second.
  for (const char* ending : {" do_idle\n", " cpu_startup_entry\n"}) {
    const size_t found = symbols.find(ending);
    if (found == std::string_view::npos) continue;
    std::string_view line = symbols.substr(symbols.rfind('\n', found) + 1);
    return RuntimeAddress(parse_number<uint64_t>(take_word(line), 16).value_or(0));
  }
  return {};
}

}  // namespace

uint64_t steady_period(const PlannedEvent& planned) {
  const perf_event_attr& attribute = planned.attribute;
  const bool is_timer = attribute.type == PERF_TYPE_SOFTWARE && attribute.config == PERF_COUNT_SW_CPU_CLOCK;
  const bool excludes = attribute.exclude_user || attribute.exclude_kernel || attribute.exclude_idle;
  if (!is_timer || excludes || planned.joins_group || attribute.sample_period == 0) return 0;
  return attribute.freq ? kSecond / attribute.sample_freq : attribute.sample_period;
}

TimerWatch::TimerWatch(std::span<const PlannedEvent> plan, std::span<const int> cpus, uint64_t earliest_start,
                       uint64_t latest_start, RawSink& sink, LiveStatus& status)
    : sink_(sink),
      status_(status),
      account_(timers_of(plan, cpus), earliest_start, latest_start,
               [this](const TimerAccount::Timer& timer, uint64_t time, uint64_t lateness) {
                 catch_up(timer, time, lateness);
               }),
      sees_all_processes_(!cpus.empty() && is_in_first_pid_namespace()) {}

void TimerWatch::catch_up(const TimerAccount::Timer& timer, uint64_t time, uint64_t lateness) {
  if (!idle_routine_) idle_routine_ = find_idle_routine();
  status_.ip = *idle_routine_;
  status_.lateness = lateness;
  status_.timer_drops = account_.drops();
  sink_.on_sample({.time = time,
                   .period = timer.period,
                   .pid = 0,
                   .tid = 0,
                   .cpu = timer.cpu,
                   .event = timer.event,
                   .ip = *idle_routine_,
                   .in_kernel = true});
}

void TimerWatch::on_sample(const RawSample& sample) {
  status_.lateness = account_.on_sample(sample.time, sample.cpu, sample.event, is_idle(sample.pid));
  status_.ip = sample.ip;
  status_.timer_drops = account_.drops();
}

void TimerWatch::on_switch(uint64_t time, uint32_t cpu, int32_t old_pid, int32_t new_pid) {
  account_.on_switch(time, cpu, is_idle(old_pid), is_idle(new_pid));
}

void TimerWatch::on_progress(uint64_t time) {
  account_.advance(time);
  status_.complete_until = time;
  status_.timer_drops = account_.drops();
}

void TimerWatch::finish(uint64_t time) {
  account_.finish(time);
  on_progress(time);
}

}  // namespace stipple
