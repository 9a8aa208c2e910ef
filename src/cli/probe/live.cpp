#include "cli/probe/live.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/clock.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/survivors.h"
#include "probes/schedule.h"
#include "record/recorder.h"
#include "record/runtimes.h"

namespace stipple {
namespace {

using probes::Probe;
using probes::Program;
using probes::Schedule;

// Samples come about this often if a tick looks at them, so that what it sees is recent.
constexpr uint64_t kFineInterval = 10 * kMillisecond;
constexpr uint64_t kPatience = kSecond;

// On whole CPUs each interval has a timer, and so a grid, of its own. A job has one, which the slower probes follow.
std::vector<Schedule::Source> needed_timers(const Program& program, bool whole_cpus) {
  std::set<uint64_t> intervals;
  uint64_t sight = UINT64_MAX;
  for (const Probe& probe : program.probes) {
    if (probe.clauses.empty()) continue;
    if (probe.kind == Probe::Kind::kProfile) intervals.insert(probe.interval);
    if (probe.kind == Probe::Kind::kTick && probe.reads_sample)
      sight = std::min({sight, probe.interval, kFineInterval});
  }
  // A job's timer starts anew on each CPU and in each process, and a slow one would seldom get to its end.
  if (!whole_cpus && !intervals.empty()) sight = std::min(sight, kFineInterval);
  if (sight != UINT64_MAX && (intervals.empty() || *intervals.begin() > 2 * sight)) intervals.insert(sight);
  std::vector<Schedule::Source> timers;
  for (const uint64_t interval : intervals) {
    if (whole_cpus || timers.empty()) timers.push_back({static_cast<EventId>(timers.size()), interval});
  }
  return timers;
}

probes::ProcessFacts process_facts(int32_t pid) {
  probes::ProcessFacts facts;
  if (pid == 0) return {0, 0, 0};
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  for (std::string_view line : split(status, '\n')) {
    const std::string_view label = take_word(line);
    const int64_t number = parse_number<int64_t>(take_word(line)).value_or(kUnknownId);
    if (label == "PPid:") facts.parent = number;
    if (label == "Uid:") facts.user = number;
    if (label == "Gid:") facts.group = number;
  }
  std::string arguments = read_file(fmt::format("/proc/{}/cmdline", pid)).value_or("");
  std::ranges::replace(arguments, '\0', ' ');
  facts.arguments = trim(arguments);
  return facts;
}

void begin(Schedule& schedule, const std::vector<Schedule::Source>& timers, Profile& profile, probes::Engine& engine) {
  profile.origin.start_time = now();
  profile.origin.start_date = now(CLOCK_REALTIME);
  schedule.begin(profile.origin.start_time, timers);
  engine.flush();
}

// A script that looks at no sample needs no permission either. Returns whether a signal ended it.
bool follow_clock(Schedule& schedule, probes::Engine& engine, Signals& signals) {
  while (!schedule.has_exited()) {
    const uint64_t wait = schedule.next_tick() - std::min(now(), schedule.next_tick());
    const timespec limit{static_cast<time_t>(wait / kSecond), static_cast<long>(wait % kSecond)};
    pollfd watched{signals.descriptor(), POLLIN, 0};
    ppoll(&watched, 1, schedule.next_tick() == UINT64_MAX ? nullptr : &limit, nullptr);
    schedule.advance(now());
    engine.flush();
    if (const auto signal = signals.next(); signal && signal->number != SIGCHLD) return true;
  }
  return false;
}

// Passes a recorder's samples and progress to a schedule, until the script exits.
class LiveFeed final : public SampleSink {
 public:
  LiveFeed(Recorder& recorder, Schedule& schedule) : recorder_(recorder), schedule_(schedule) {}

  void add(const Sample& sample) override {
    if (schedule_.has_exited()) return;
    schedule_.add(sample, recorder_.status().ip.value, recorder_.status().lateness);
    note_progress();
  }
  void advance() {
    if (schedule_.has_exited()) return;
    schedule_.advance(recorder_.status().complete_until);
    note_progress();
  }
  // Those from before the exit: the recording goes on a little longer.
  uint64_t timer_drops() const { return timer_drops_; }

 private:
  void note_progress() {
    timer_drops_ = recorder_.status().timer_drops;
    if (schedule_.has_exited()) recorder_.request_stop();
  }

  Recorder& recorder_;
  Schedule& schedule_;
  uint64_t timer_drops_ = 0;
};

// Returns whether a signal ended it.
bool follow_samples(Recorder& recorder, Schedule& schedule, const Profile& profile, probes::Engine& engine,
                    const probes::Surroundings& surroundings) {
  LiveFeed feed(recorder, schedule);
  const Recorder::Stop stop = recorder.record(feed, [&] {
    feed.advance();
    engine.flush();
  });
  feed.advance();
  // Samples that the kernel lost leave gaps as well, and they are reported with their own cause.
  const uint64_t drops = feed.timer_drops() - std::min(feed.timer_drops(), profile.quality.total(Shortfall::kLost));
  if (drops != 0) {
    surroundings.warn(
        fmt::format("{} as a timer did not fire and its CPU was not proven idle; a hypervisor may have held it back",
                    count_of(drops, "drop")));
  }
  return stop == Recorder::Stop::kInterrupted;
}

// Returns whether a signal ended it.
bool watch(RecordOptions options, const std::vector<Schedule::Source>& timers, Schedule& schedule,
           const Program& program, Profile& profile, probes::Engine& engine, probes::Surroundings& surroundings) {
  const std::vector<int32_t> processes = options.target.processes;
  for (const Schedule::Source& timer : timers) {
    options.sampling.events.push_back(fmt::format("cpu-clock/period={}/", timer.interval));
  }
  if (timers.empty()) options.sampling = {.events = {"cpu-clock"}, .frequency = 1};
  Recorder recorder(std::move(options), profile);
  surroundings.target = processes.empty() ? recorder.command_pid() : processes.front();
  begin(schedule, timers, profile, engine);
  if (schedule.has_exited()) return false;
  bool interrupted = false;
  try {
    interrupted = follow_samples(recorder, schedule, profile, engine, surroundings);
  } catch (const Error&) {
    recorder.terminate_command();
    throw;
  }
  if (schedule.has_exited()) recorder.terminate_command();
  if (recorder.has_command() && !recorder.wait_for_command(kPatience))
    surroundings.warn("waiting for the command to end");
  const auto ending = recorder.wait_for_command();
  if (schedule.has_exited()) tell_survivors(recorder.survivors());
  if (!interrupted && !schedule.has_exited() && !program.options.quiet) {
    const int status = ending ? ending->status : 0;
    surroundings.warn(fmt::format("pid {} has exited{}", surroundings.target,
                                  status == 0 ? "" : fmt::format(" with status {}", status)));
  }
  return interrupted;
}

}  // namespace

void run_live(Target target, const std::vector<std::string>& runtimes, const Program& program, Profile& profile,
              probes::Engine& engine, probes::Surroundings& surroundings) {
  const bool has_job = !target.command.empty() || !target.processes.empty();
  if (program.target_use && !has_job) throw probes::ScriptError(program.target_use->position, "$target needs -c or -p");
  target.all_cpus = target.all_cpus || !has_job;
  std::optional<uint32_t> tick_cpu;
  if (target.all_cpus) {
    if (program.options.cpu) target.cpus = {*program.options.cpu};
    tick_cpu = program.options.cpu.value_or(online_cpus().front());
  }
  surroundings.describe_process = process_facts;
  const std::vector<Schedule::Source> timers = needed_timers(program, target.all_cpus);
  Schedule schedule(program, engine, tick_cpu);
  bool interrupted = false;
  if (timers.empty() && !has_job) {
    Signals signals;
    begin(schedule, timers, profile, engine);
    interrupted = follow_clock(schedule, engine, signals);
  } else {
    RecordOptions options{target};
    // A script that looks at no sample has no use for names, so its command is left as it is.
    if (!timers.empty() || !runtimes.empty()) prepare_runtimes(runtimes, options, profile.quality);
    interrupted = watch(std::move(options), timers, schedule, program, profile, engine, surroundings);
  }
  // Samples that no probe asked for are not worth a warning.
  if (timers.empty()) profile.quality = {};
  // On whole CPUs the time that was missed has been told as drops.
  if (target.all_cpus) profile.quality[Counter::kJobCpuTime] = 0;
  if (interrupted) engine.leave_line();
  schedule.end();
  if (!timers.empty()) schedule.warn_of_cpu_option(surroundings);
}

}  // namespace stipple
