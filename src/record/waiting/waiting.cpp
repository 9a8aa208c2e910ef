#include "record/waiting/waiting.h"

#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "capture/cpu_listener.h"
#include "capture/procfs.h"
#include "capture/switch_record.h"

namespace stipple {
namespace {

using State = WaitAccount::State;

constexpr uint64_t kAdvanceInterval = 100 * kMillisecond;

bool is_scheduler(std::string_view function) {
  return std::ranges::any_of(std::array{"schedule", "task_switch", "perf_event_task_sched"},
                             [&](std::string_view part) { return function.find(part) != std::string_view::npos; });
}

}  // namespace

Plan plan_waiting(SamplingRequest request, const Target& target, const SamplingSite& site) {
  if (target.is_cpus()) throw UsageError("--wall follows threads, not CPUs; give a command, -p, -t or -G");
  // Only a timer's samples can be added to waiting time.
  const bool has_details = request.memory || request.transactions || request.branch_kinds() != 0;
  if (request.events.empty() && !has_details) request.events = {"cpu-clock"};
  Plan plan = plan_sampling(request, site);
  if (std::ranges::none_of(plan.events, &Event::is_time, &PlannedEvent::event)) {
    const SamplingRequest timer{{"cpu-clock"}, request.frequency, 0, request.user_only, request.kernel_only};
    plan.events.push_back(plan_sampling(timer, site).events.front());
  }

  // A switch happens in the kernel, so only those who may sample there get a sample of it.
  const bool samples = site.limits.may_sample_kernel;
  PlannedEvent switches{.event = {std::string(Event::kWaiting), std::string(Event::kNanoseconds)},
                        .pmu = "software",
                        .has_stacks = samples};
  switches.attribute.type = PERF_TYPE_SOFTWARE;
  switches.attribute.config = samples ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY;
  switches.attribute.sample_period = 1;
  switches.attribute.exclude_kernel = switches.attribute.exclude_hv = !samples;
  switches.attribute.context_switch = 1;
  plan.events.push_back(std::move(switches));
  return plan;
}

Waiting::Waiting(Session& session, const Target& target, bool user_only, Profile& profile, SampleSink& next)
    : profile_(profile),
      next_(next),
      event_(reported_as(session.plan(), session.plan().size() - 1)),
      is_command_(target.is_command()),
      user_only_(user_only) {
  for (const int32_t id : target.processes) whole_processes_.insert(process_of(id).value_or(id));
  for (const int32_t tid : target.threads) {
    if (!whole_processes_.contains(process_of(tid).value_or(tid))) single_threads_.insert(tid);
  }
  // A program that records itself. The recorder's threads inherit their name from this one.
  if (whole_processes_.contains(getpid())) account_.pass_over(getpid(), thread_name(gettid()));
  if (!session.plan().back().has_stacks) session.report_to(reader_);
}

void Waiting::start(Resolver& resolver, std::span<const int32_t> running_processes, int32_t command_pid) {
  resolver_ = &resolver;
  latest_time_ = profile_.origin.start_time;
  if (is_command_) account_.add({command_pid, command_pid}, State::kRunning, latest_time_);
  for (const int32_t pid : running_processes) {
    const bool whole = single_threads_.empty() || whole_processes_.contains(pid);
    for (const int32_t tid : list_threads(pid)) {
      if (whole || single_threads_.contains(tid)) add_found({pid, tid});
    }
  }
}

// A thread that is blocked from before makes no record until it wakes. If it has run since the start, its first record
// corrects this.
void Waiting::add_found(Task task) {
  const ThreadActivity activity = activity_of(task.second);
  if (activity == ThreadActivity::kGone) return;
  account_.add(task, activity == ThreadActivity::kBlocked ? State::kBlocked : State::kRunnable, latest_time_);
  if (activity == ThreadActivity::kBlocked) request_stack(task);
}

void Waiting::on_record(Bytes record) {
  if (const auto change = SwitchRecord::read(record)) {
    latest_time_ = std::max(latest_time_, change->time);
    // A thread that has been reaped leaves its CPU without an id.
    if (change->tid <= 0) return;
    const Task task{change->pid, change->tid};
    return change->leaves ? account_.on_leave(task, change->time, change->preempted)
                          : account_.on_enter(task, change->time);
  }
  ByteReader body(record, std::endian::native);
  const RecordHeader header = RecordHeader::read(body);
  if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) on_task(header.type, body);
  if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) account_.on_exec(body.i32());
  if (header.type == PERF_RECORD_LOST) account_.on_loss(latest_time_);
  if (header.type == kProgressRecord) on_progress(body.u64());
}

void Waiting::on_task(uint32_t type, ByteReader body) {
  Task task;
  Task parent;
  for (int32_t* id : {&task.first, &parent.first, &task.second, &parent.second}) *id = body.i32();
  const uint64_t time = body.u64();
  if (type == PERF_RECORD_EXIT) return account_.on_exit(task, time);
  // The forks of a single thread and of its siblings are reported, but not the switches of their children.
  const bool followed = single_threads_.empty() || (account_.knows(parent) && !single_threads_.contains(parent.second));
  // A new thread waits for its first CPU.
  if (followed) account_.add(task, State::kPreempted, time);
}

void Waiting::on_progress(uint64_t time) {
  latest_time_ = std::max(latest_time_, time);
  if (time < next_advance_) return;
  next_advance_ = time + kAdvanceInterval;
  account_.advance(time);
  reader_.forget_until(time);
}

void Waiting::add(const Sample& sample) {
  if (reading_ != nullptr) {
    *reading_ = sample.stack;
    return;
  }
  const Thread& thread = profile_[sample.thread];
  const Task task{thread.pid, thread.tid};
  if (sample.event == event_) {
    if (thread.tid > 0) account_.on_stack(task, without_scheduler(sample.stack));
    return;
  }
  // Unlike a counter's, a timer's interrupt cannot come in the middle of a switch.
  if (thread.tid > 0 && profile_[sample.event].is_time()) account_.on_sample(task);
  next_.add(sample);
}

std::optional<StackId> Waiting::stack_between(Task task, uint64_t from, uint64_t until) {
  const auto thread = reader_.take(task.second, from, until);
  if (!thread) return std::nullopt;
  const UserState state = thread->state();
  StackId stack{};
  reading_ = &stack;
  resolver_->on_sample({.time = until,
                        .pid = task.first,
                        .tid = task.second,
                        .event = event_,
                        .ip = RuntimeAddress(thread->registers[1]),
                        .user = &state});
  reading_ = nullptr;
  return stack;
}

// Every wait ends in the scheduler. Without its frames, the innermost one tells what is waited for.
StackId Waiting::without_scheduler(StackId stack) {
  for (; stack != StackId::kEmpty; stack = profile_[stack].callers) {
    const FunctionId function = profile_[profile_[stack].frame].function;
    while (scheduler_functions_.size() <= index_of(function)) {
      const Function& next = profile_.functions()[scheduler_functions_.size()];
      const bool in_kernel = profile_[next.module].kind == ModuleKind::kKernel;
      scheduler_functions_.push_back(in_kernel && (user_only_ || is_scheduler(next.name)));
    }
    if (!scheduler_functions_[index_of(function)]) break;
  }
  return stack;
}

void Waiting::finish(uint64_t time) {
  account_.finish(time);
  Quality& quality = profile_.quality;
  if (account_.preempted_time() >= std::max(quality[Counter::kWaitingTime] / 20, kMillisecond)) {
    quality.note(fmt::format("Of the waiting, {:.3f} s was for a CPU, by threads that were preempted or new.",
                             to_seconds(account_.preempted_time())));
  }
  if (account_.had_losses()) {
    quality.note(
        "Some waits may be missing or too long, as the kernel's buffer was full; raise 'ulimit -l', or lower -F.");
  }
  if (quality[Counter::kWaitingWithoutStack] <= quality[Counter::kWaitingTime] / 100) return;
  if (!is_proc_ours()) {
    quality.note(
        "The stacks of blocked threads need this PID namespace's /proc; mount it, as 'unshare --mount-proc' does.");
  } else if (reader_.was_refused()) {
    quality.note(
        "This user may not read the stacks of some blocked threads; run the program under 'stipple record', or see "
        "kernel.yama.ptrace_scope.");
  }
}

}  // namespace stipple
