#include "record/counting.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/counters.h"
#include "capture/procfs.h"
#include "pmu/machine.h"

namespace stipple {
namespace {

// A counter without a ring cannot be polled for its thread's end, so /proc is looked at this often.
constexpr uint64_t kWatchInterval = 20 * kMillisecond;

// Signals and Command change these for good, and the command of the next run must not inherit that.
class SavedSignalActions {
 public:
  SavedSignalActions() {
    for (size_t i = 0; i < kChanged.size(); ++i) sigaction(kChanged[i], nullptr, &actions_[i]);
  }
  SavedSignalActions(const SavedSignalActions&) = delete;
  SavedSignalActions& operator=(const SavedSignalActions&) = delete;
  ~SavedSignalActions() {
    for (size_t i = 0; i < kChanged.size(); ++i) sigaction(kChanged[i], &actions_[i], nullptr);
  }

 private:
  static constexpr std::array kChanged{SIGPIPE, SIGXFSZ, SIGCHLD};

  std::array<struct sigaction, kChanged.size()> actions_{};
};

class CountingRun {
 public:
  CountingRun(const RecordOptions& options, const Plan& plan)
      : options_(options),
        command_(options.target.command.empty() ? nullptr : std::make_unique<Command>(options.target.command)),
        counters_(plan.events, options.target, command_.get()) {}

  CountedRuns::Run run() {
    const uint64_t start = now();
    const uint64_t deadline = options_.duration != 0 ? start + options_.duration : UINT64_MAX;
    counters_.start();
    if (command_) {
      command_->release();
      command_->confirm_start();
    }
    for (uint64_t time = now(); time < deadline && !interrupted_ && !target_ended(); time = now()) {
      wait(std::min(deadline - time, options_.target.is_command() ? UINT64_MAX : kWatchInterval));
    }
    counters_.stop();
    const uint64_t end = now();
    CountedRuns::Run result{counters_.read(), end - start};
    if (!command_) return result;
    const bool time_up = end >= deadline && !command_->ending();
    if (time_up) command_->terminate();
    while (!command_->ending()) wait(UINT64_MAX);
    result.status = time_up && command_->ending()->signal == SIGTERM ? 0 : command_->ending()->status;
    return result;
  }

  bool interrupted() const { return interrupted_; }
  std::string remark() const { return command_ && !interrupted_ ? command_->ending()->remark() : ""; }

 private:
  bool target_ended() {
    const Target& target = options_.target;
    if (command_ && command_->ending()) return true;
    return target.processes.size() + target.threads.size() > 0 &&
           std::ranges::all_of(target.processes, [](int32_t id) { return has_ended(id, true); }) &&
           std::ranges::all_of(target.threads, [](int32_t id) { return has_ended(id, false); });
  }

  void wait(uint64_t timeout) {
    pollfd signals{signals_.descriptor(), POLLIN, 0};
    const timespec limit{static_cast<time_t>(timeout / kSecond), static_cast<long>(timeout % kSecond)};
    ppoll(&signals, 1, &limit, nullptr);
    interrupted_ = pass_on_signals(signals_, command_.get()) || interrupted_;
  }

  const RecordOptions& options_;
  SavedSignalActions saved_;
  std::unique_ptr<Command> command_;
  Signals signals_;
  Counters counters_;
  bool interrupted_ = false;
};

}  // namespace

CountedRuns count_events(const RecordOptions& options, uint64_t repeats) {
  const Target& target = options.target;
  if (target.is_command() && target.command.empty()) {
    throw UsageError("nothing to count: give a command, or one of -p, -t, -a, -C and -G");
  }
  if (repeats > 1 && target.command.empty() && options.duration == 0) throw UsageError("-r needs a command or -d");
  const KernelSupport support = KernelSupport::probe();
  if (support.refusal != 0) throw Error("{}", support.explain_refusal());
  if ((target.is_cpus() || !target.cgroup.empty()) && !support.may_sample_cpus) {
    throw Error(
        "no permission to count on CPUs or cgroups; run as root, or 'sudo sysctl kernel.perf_event_paranoid=0'");
  }
  const Machine machine = Machine::local();
  const Plan plan = plan_counting(options.sampling, support.site(machine, watches_whole_cpus(target)));
  // A command that is measured keeps the limits that it would have had.
  if (!target.is_command()) allow_most_descriptors();

  CountedRuns result{target.describe(), reported_events(plan.events), {}, plan.notes};
  while (result.runs.size() < repeats) {
    CountingRun run(options, plan);
    result.runs.push_back(run.run());
    if (!run.interrupted() && result.runs.back().status == 0) continue;
    if (std::string remark = run.remark(); !remark.empty()) result.notes.push_back(std::move(remark));
    if (result.runs.size() < repeats) {
      result.notes.push_back(fmt::format("Stopped after {} of {}, as the last {}.", count_of(result.runs.size(), "run"),
                                         repeats, run.interrupted() ? "was interrupted" : "failed"));
    }
    break;
  }
  return result;
}

}  // namespace stipple
