#include "record/recorder.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "pmu/machine.h"
#include "record/covering_timers.h"
#include "record/resolving_thread.h"
#include "record/urgency.h"
#include "record/waiting/waiting.h"
#include "record/whole_stacks.h"
#include "resolve/live_host.h"
#include "resolve/resolver.h"

namespace stipple {
namespace {

// Records are resolved in large batches, which takes a third less time than in small ones with cold caches each.
constexpr uint64_t kHandOverInterval = 240 * kMillisecond;
constexpr size_t kLargestHandOver = 4 << 20;
constexpr uint64_t kUrgentHandOverInterval = 16 * kMillisecond;
// The first hand-overs come early: a stack page that cuts stacks is only mapped once a sample has shown it.
constexpr uint64_t kFirstHandOver = 4 * kMillisecond;
constexpr uint64_t kSignalInterval = 50 * kMillisecond;
constexpr size_t kLongestThreadName = 15;

}  // namespace

void allow_most_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool pass_on_signals(Signals& signals, const Command* command) {
  bool stop = false;
  while (const auto signal = signals.next()) {
    if (signal->number == SIGCHLD) continue;
    if (command != nullptr && !signal->from_terminal) command->send(signal->number);
    // The others are the command's business: SIGQUIT makes a JVM print its threads, and it runs on.
    const bool ends_recording = signal->number == SIGINT || signal->number == SIGTERM || signal->number == SIGHUP;
    if (command != nullptr && ends_recording) command->resume_if_stopped();
    stop = stop || ends_recording || command == nullptr;
  }
  return stop;
}

Plan plan_recording(const RecordOptions& options, const KernelSupport& support) {
  if (support.refusal != 0) throw Error("{}", support.explain_refusal());
  const Machine machine = Machine::local();
  if (options.wall) return plan_waiting(options.sampling, options.target, support.site(machine, false));
  Plan plan = plan_sampling(options.sampling, support.site(machine, watches_whole_cpus(options.target)));
  // Switch records prove which of a timer's missing firings were idle.
  const auto timer = std::ranges::find_if(plan.events, steady_period);
  if (watches_whole_cpus(options.target) && timer != plan.events.end()) timer->attribute.context_switch = 1;
  return plan;
}

Recorder::Recorder(RecordOptions options, Profile& profile)
    : options_(std::move(options)),
      profile_(profile),
      command_(options_.target.command.empty() ? nullptr : std::make_unique<Command>(options_.target.command)),
      signals_(!options_.embedded),
      support_(KernelSupport::probe()) {
  if (prepare_stops()) return;
  Plan plan = plan_recording(options_, support_);
  for (PlannedEvent& event : plan.events) {
    const bool takes_stacks = event.has_stacks && event.attribute.sample_period != 0;
    if (options_.frame_pointer_chains && takes_stacks) event.attribute.sample_type |= PERF_SAMPLE_CALLCHAIN;
  }
  if (options_.whole_stacks) plan_whole_stacks(options_.sampling, plan.events);
  if (!options_.embedded) allow_most_descriptors();
  session_.emplace(std::move(plan.events), support_);
  attachment_ = attach(options_.target, command_.get(), support_, *session_);
  describe_run(plan.notes);
}

void Recorder::describe_origin() {
  utsname names{};
  uname(&names);
  profile_.origin.facts.insert({{"target", options_.target.describe()},
                                {"host", names.nodename},
                                {"kernel", names.release},
                                {"architecture", names.machine}});
}

void Recorder::describe_run(const std::vector<std::string>& notes) {
  for (Event& event : reported_events(session_->plan())) profile_.append(std::move(event));
  for (const std::string& note : notes) profile_.quality.note(note);
  describe_origin();
  const uint32_t window = session_->sizes().window;
  profile_.quality[Counter::kStackWindow] = window;
  if (window < kFullWindow) {
    profile_.quality.note(
        fmt::format("The stack window is {}, not 64 KiB, because the buffers are small for this rate; lower -F, or "
                    "raise 'ulimit -l'.",
                    format_size(window)));
  }
}

Recorder::Stop Recorder::record(SampleSink& sink, const std::function<void()>& tick) {
  if (!session_) return record_without_events(sink, tick);
  const std::vector<PlannedEvent>& plan = session_->plan();
  TimeCounter counter(sink, plan);
  std::optional<Waiting> waiting;
  if (options_.wall) waiting.emplace(*session_, options_.target, options_.sampling.user_only, profile_, counter);
  LiveHost host(attachment_.job_cgroup.get());
  const auto resolver = Resolver::create(host, profile_, waiting ? static_cast<SampleSink&>(*waiting) : counter);
  if (command_) resolver->expect_exec(command_->pid(), file_name(command_->program()).substr(0, kLongestThreadName));

  profile_.origin.start_time = now();
  profile_.origin.start_date = now(CLOCK_REALTIME);
  session_->start();
  TimerWatch watch(plan, whole_cpus(), profile_.origin.start_time, now(), *resolver, status_);
  RecordDecoder decoder(session_->layouts(), *resolver);
  decoder.report_to(watch);
  if (waiting) decoder.show_records_to([&](Bytes record) { waiting->on_record(record); });
  RecordQueue queue;
  const auto whole_stacks =
      stopper_ ? std::make_unique<WholeStacks>(*session_, queue, decoder, *stopper_, host, profile_.quality) : nullptr;
  const auto prepare = [&] {
    if (waiting) waiting->start(*resolver, attachment_.running_processes, command_pid());
    for (const int32_t pid : attachment_.running_processes) resolver->learn_process(pid);
    if (command_) command_->confirm_start();
    tick();
  };
  ResolvingThread resolving(queue, decoder, prepare, tick);
  make_thread_urgent();
  if (command_) command_->release();

  const Stop stop = drain_until_stopped(queue, whole_stacks.get(), [&] { return resolving.failed(); });
  const uint64_t stop_time = now();
  session_->stop();
  const uint64_t end_time = now();
  if (whole_stacks) whole_stacks->finish();
  while (session_->drain(queue).queue_full) queue.wait_for_room();
  finish_resolving(resolving);
  watch.finish(stop_time);
  if (waiting) waiting->finish(stop_time);
  if (whole_stacks) whole_stacks->report(profile_.quality);
  profile_.origin.end_time = end_time;
  account(counter.total(), resolver->exits_seen(), watch);
  if (attachment_.per_thread && !resolver->privileged_programs().empty()) {
    profile_.quality.note(fmt::format(
        "Sampling ended at the start of {}. Either the start failed, or it is a set-user-ID or unreadable program, "
        "which only root can follow, by recording a command or a cgroup.",
        some_of(resolver->privileged_programs())));
  }
  if (options_.target.is_command()) unfinished_ = resolver->unfinished_processes();
  note_ending(stop);
  return stop;
}

// A pipe's reader may never take the rest. A signal that comes this late then ends Stipple, as it would any program.
void Recorder::finish_resolving(ResolvingThread& resolving) {
  const uint64_t start = now();
  while (!resolving.finish_within(kSignalInterval)) {
    if (pass_on_signals(signals_, command_.get()) && now() - start > kSecond) die_of(SIGTERM);
  }
}

void Recorder::request_stop() {
  if (!stop_requested_.exchange(true)) signals_.wake();
}

std::vector<int> Recorder::whole_cpus() const {
  if (!watches_whole_cpus(options_.target)) return {};
  std::vector<int> cpus = online_cpus();
  const std::vector<int>& chosen = options_.target.cpus;
  std::erase_if(cpus, [&](int cpu) { return !chosen.empty() && std::ranges::count(chosen, cpu) == 0; });
  return cpus;
}

Recorder::Stop Recorder::drain_until_stopped(RecordQueue& queue, WholeStacks* whole_stacks,
                                             const std::function<bool()>& failed) {
  const uint64_t start = now();
  const uint64_t deadline = options_.duration != 0 ? start + options_.duration : UINT64_MAX;
  uint64_t handed_over = start;
  uint64_t due = start + kFirstHandOver;
  for (uint64_t time = start; time < deadline && !stop_requested_;) {
    if (session_->wait(signals_.descriptor(), std::min(due, deadline) - time)) {
      if (pass_on_signals(signals_, command_.get())) return Stop::kInterrupted;
      if (command_ && command_->ending()) return Stop::kTargetEnded;
    }
    if (session_->targets_ended() && !options_.target.is_command()) return Stop::kTargetEnded;
    if (failed()) return Stop::kFailed;
    const Drained drained = whole_stacks != nullptr ? whole_stacks->drain() : session_->drain(queue);
    if (drained.urgent) due = std::min(due, handed_over + kUrgentHandOverInterval);
    time = now();
    if (time >= due || queue.held() >= kLargestHandOver) {
      queue.hand_over();
      handed_over = time;
      due = time + std::clamp(time - start, kFirstHandOver, kHandOverInterval);
    }
  }
  return Stop::kTimeUp;
}

void Recorder::terminate_command() {
  if (command_) command_->terminate();
}

std::optional<Command::Ending> Recorder::wait_for_command(std::optional<uint64_t> timeout) {
  const uint64_t start = now();
  while (has_command() && !command_->ending()) {
    if (stopper_) stopper_->serve();
    if (timeout && now() - start >= *timeout) return std::nullopt;
    pollfd signals{signals_.descriptor(), POLLIN, 0};
    poll(&signals, 1, timeout ? static_cast<int>(*timeout / kMillisecond) : -1);
    pass_on_signals(signals_, command_.get());
  }
  return has_command() ? command_->ending() : std::nullopt;
}

}  // namespace stipple
