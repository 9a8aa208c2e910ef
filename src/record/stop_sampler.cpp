#include "record/stop_sampler.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

// Ticks are spaced so that this thread works for at most one part in so many.
constexpr uint64_t kRestFactor = 5;
// The spacing follows the cost slowly, or the time after a deep sample would weigh on whatever came next.
constexpr uint64_t kTicksInAverage = 64;
// For the rare changes that cause no page fault, such as mprotect.
constexpr uint64_t kOldestMaps = 100 * kMillisecond;

std::string executable_lines(std::string_view maps) {
  std::string code;
  for (const std::string_view line : split(maps, '\n')) {
    std::string_view words = line;
    take_word(words);
    if (take_word(words).find('x') != std::string_view::npos) code.append(line).push_back('\n');
  }
  return code;
}

}  // namespace

uint64_t StopSampler::step() {
  stopper_.serve([this](StoppedThread& stopped) { read(stopped); });
  const uint64_t time = now();
  if (time < next_tick_) return next_tick_;
  const uint64_t own_time = now(CLOCK_THREAD_CPUTIME_ID);
  if (own_time_ != 0) tick_cost_ = (tick_cost_ * (kTicksInAverage - 1) + own_time - own_time_) / kTicksInAverage;
  own_time_ = own_time;
  // Even ticks could fall into step with the job.
  const uint64_t spacing = std::max(period_, kRestFactor * tick_cost_);
  const uint64_t gap = std::uniform_int_distribution<uint64_t>(spacing / 2, spacing + spacing / 2)(jitter_);
  next_tick_ = (time - next_tick_ < spacing / 2 ? next_tick_ : time) + gap;
  tick();
  return next_tick_;
}

void StopSampler::tick() {
  for (JobThreads::Thread* thread : job_.look([this](const JobThreads::Thread& ended) { end(ended); })) {
    request_stop(*thread);
    stopper_.serve([this](StoppedThread& stopped) { read(stopped); });
  }
}

void StopSampler::request_stop(JobThreads::Thread& thread) {
  Sampled& sampled = sampled_[thread.tid];
  if (sampled.request.is_open(now())) return;
  const auto times = thread.watch.times();
  const ThreadWatch::State state = thread.watch.state();
  thread.runnable = state.runnable;
  sampled.was_preempted = std::exchange(sampled.preemptions, state.preemptions) != state.preemptions;
  // A sleeper is left asleep, and a thread that has had no CPU since its last stop has nothing new to show.
  if (!times || !state.runnable || times->turns == sampled.at_stop.turns || reader_.is_full()) return;
  sampled.request = account_.request(thread.tid, thread.watch, *times);
  sampled.refused = sampled.request.time == 0 && account_.was_refused();
}

void StopSampler::read(StoppedThread& stopped) {
  JobThreads::Thread* thread = job_.find(stopped.tid());
  if (thread == nullptr) return;
  const auto times = thread->watch.times();
  if (!times) return;
  Sampled& sampled = sampled_[thread->tid];
  thread->times = sampled.at_stop = *times;
  // It had no CPU at the tick, and none had been taken from it: it stands where it slept, not where it works.
  const bool just_woke =
      times->turns != sampled.request.times.turns && !sampled.was_preempted && !stopped.has_repeated_read();
  if (just_woke || !stopped.was_working()) {
    account_.release(stopped, sampled.request, *times);
    return;
  }

  Process& process = processes_[thread->pid];
  uint64_t weight = times->on_cpu >= sampled.weighed ? times->on_cpu - sampled.weighed : period_;
  if (follow_code(*thread, process)) {
    // The time before an exec is another program's, and the clock may even be another thread's.
    weight = std::min(weight, period_);
    sampled.area = {};
  }
  announce(*thread, sampled);
  const ThreadRegisters& registers = stopped.registers();
  if (!sampled.area.is_own || !sampled.area.contains(registers.stack_pointer)) {
    sampled.area = StackArea::find(process.maps, registers.stack_pointer, registers.thread_pointer);
  }
  auto snapshot = reader_.read(stopped, sampled.area);
  if (!account_.release(stopped, sampled.request, *times) || weight == 0) return;
  sampled.weighed = times->on_cpu;
  ++samples_;
  sampled_time_ += weight;
  const RawSample sample{.time = now(), .period = weight, .pid = thread->pid, .tid = thread->tid};
  post([this, sample, snapshot = std::move(snapshot)](RawSink& sink) { reader_.deliver(sample, *snapshot, sink); });
}

bool StopSampler::follow_code(const JobThreads::Thread& thread, Process& process) {
  // Fields of /proc/PID/stat, counted from the one behind the name.
  enum : uint8_t { kMinorFaults = 7, kMajorFaults = 9, kCodeStart = 23, kCodeEnd = 24, kStackStart = 25 };
  const std::string stat = read_file(fmt::format("/proc/{}/stat", thread.pid)).value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kStackStart) return false;
  const std::string program = fmt::format("{} {} {}", fields[kCodeStart], fields[kCodeEnd], fields[kStackStart]);
  const std::string faults = fmt::format("{} {}", fields[kMinorFaults], fields[kMajorFaults]);
  const bool is_known = !process.program.empty();
  const bool is_new = std::exchange(process.program, program) != program;
  const uint64_t time = now();
  if (std::exchange(process.faults, faults) == faults && !is_new && time < process.read_at + kOldestMaps) return false;

  process.maps = thread.watch.read("maps");
  process.read_at = time;
  std::string code = executable_lines(process.maps);
  if (code == process.code && !is_new) return false;
  process.code = code;
  has_new_code_ = true;
  const int32_t pid = thread.pid;
  post([pid, is_new, name = thread_name(pid), code = std::move(code)](RawSink& sink) {
    if (is_new) sink.on_name({.pid = pid, .tid = pid, .name = name, .exec = true});
    parse_maps(pid, code, sink);
  });
  return is_new && is_known;
}

void StopSampler::announce(const JobThreads::Thread& thread, Sampled& sampled) {
  const std::string name = thread_name(thread.tid);
  const bool is_new = !std::exchange(sampled.announced, true);
  if (std::exchange(sampled.name, name) == name && !is_new) return;
  post([pid = thread.pid, tid = thread.tid, time = now(), is_new, name](RawSink& sink) {
    if (is_new) sink.on_fork({.time = time, .pid = pid, .tid = tid, .parent_pid = pid, .parent_tid = tid});
    sink.on_name({.pid = pid, .tid = tid, .name = name});
  });
}

void StopSampler::end(const JobThreads::Thread& thread) {
  seen_time_ += thread.times.on_cpu;
  if (!job_.has_process(thread.pid)) processes_.erase(thread.pid);
  const auto entry = sampled_.extract(thread.tid);
  if (!entry) return;
  const Sampled& sampled = entry.mapped();
  if (sampled.refused) refused_time_ += thread.times.on_cpu - std::min(sampled.weighed, thread.times.on_cpu);
  if (!sampled.announced) return;
  post([event = ExitEvent{now(), thread.pid, thread.tid}](RawSink& sink) { sink.on_exit(event); });
}

void StopSampler::post(std::function<void(RawSink&)> event) {
  const std::lock_guard lock(mutex_);
  events_.push_back(std::move(event));
}

void StopSampler::deliver(RawSink& sink) {
  std::vector<std::function<void(RawSink&)>> events;
  {
    const std::lock_guard lock(mutex_);
    events.swap(events_);
  }
  // Each gives its stack back as soon as it is done.
  for (auto& event : events) std::exchange(event, nullptr)(sink);
}

void StopSampler::finish() {
  stopper_.settle();
  job_.end_all([this](const JobThreads::Thread& ended) { end(ended); });
}

void StopSampler::report(uint64_t job_time, std::string_view refusal, Quality& quality) const {
  job_time = std::max({job_time, seen_time_, sampled_time_});
  quality[Counter::kJobCpuTime] = job_time;
  quality[Counter::kMissedOther] = std::min(refused_time_, job_time - sampled_time_);
  quality[Counter::kMissedShortLives] = job_time - sampled_time_ - quality[Counter::kMissedOther];
  quality.note(fmt::format("Sampled by stopping threads, as {}.", refusal));
  quality.note(fmt::format(
      "Cost: {}, beside {:.3f} s of CPU time, for {:.0f} samples in each second of it. Bias: time in the kernel goes "
      "to the code that entered it, and on a busy machine samples gather at system calls.",
      account_.summary(), to_seconds(job_time), static_cast<double>(samples_) / to_seconds(job_time + 1)));
  account_.report(quality);
}

}  // namespace stipple
