#include "cli/compat/interval_counts.h"

#include <absl/cleanup/cleanup.h>
#include <poll.h>

#include <algorithm>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/counters.h"
#include "capture/procfs.h"
#include "cli/command.h"
#include "pmu/machine.h"
#include "record/recorder.h"

namespace stipple::compat {
namespace {

// The end of a task that is no child shows only in /proc.
constexpr int kWatchMilliseconds = 20;

std::vector<Plan> plan_parts(const std::vector<CountedPart>& parts) {
  const KernelSupport support = KernelSupport::probe();
  if (support.refusal != 0) throw Error("{}", support.explain_refusal());
  const Machine machine = Machine::local();
  std::vector<Plan> plans;
  std::set<std::string> notes;
  for (const auto& [target, events] : parts) {
    if (target.is_cpus() && !support.may_sample_cpus) {
      throw Error("no permission to count on CPUs; run as root, or 'sudo sysctl kernel.perf_event_paranoid=0'");
    }
    const Plan& plan = plans.emplace_back(plan_counting({.events = events}, support.site(machine, target.is_cpus())));
    if (reported_events(plan.events).size() != events.size()) throw UsageError("name each event once, and in no group");
    notes.insert(plan.notes.begin(), plan.notes.end());
  }
  for (const std::string& note : notes) tell_user(note);
  return plans;
}

class Run {
 public:
  Run(const CountingJob& job, const std::vector<Plan>& plans)
      : job_(job), command_(job.command.empty() ? nullptr : std::make_unique<Command>(job.command)) {
    allow_most_descriptors();
    for (size_t i = 0; i < plans.size(); ++i) {
      const Target& target = job.parts[i].target;
      counters_.emplace_back(plans[i].events, target, command_.get());
      totals_.emplace_back(job.parts[i].events.size());
      tasks_.insert(tasks_.end(), target.processes.begin(), target.processes.end());
      tasks_.insert(tasks_.end(), target.threads.begin(), target.threads.end());
    }
  }

  int run(const CountsReceiver& receive) {
    for (Counters& counters : counters_) counters.start();
    const uint64_t start = now();
    if (command_) {
      command_->release();
      command_->confirm_start();
    }
    // If the counts cannot be written, the job still runs to its end.
    absl::Cleanup wait_for_command = [&] {
      while (command_ && !command_->ending()) wait(kSecond);
    };
    const uint64_t end = job_.duration != 0 ? job_.duration : UINT64_MAX;
    uint64_t due = job_.interval != 0 ? job_.interval : UINT64_MAX;
    uint64_t elapsed = 0;
    for (bool interrupted = false; !interrupted && elapsed < end && !targets_ended(); elapsed = now() - start) {
      if (elapsed >= due) {
        receive(read(), elapsed);
        due = (elapsed / job_.interval + 1) * job_.interval;
      }
      interrupted = wait(std::min(due, end) - elapsed);
    }
    for (Counters& counters : counters_) counters.stop();
    elapsed = now() - start;
    receive(read(), elapsed);
    if (!command_) return 0;
    const bool is_cut_short = elapsed >= end && !command_->ending();
    if (is_cut_short) command_->terminate();
    std::move(wait_for_command).Invoke();
    return is_cut_short && command_->ending()->signal == SIGTERM ? 0 : command_->ending()->status;
  }

 private:
  bool targets_ended() {
    const auto is_gone = [](int32_t id) { return has_ended(id, true); };
    return (command_ && command_->ending()) || (!tasks_.empty() && std::ranges::all_of(tasks_, is_gone));
  }

  // Returns whether a signal asked to stop.
  bool wait(uint64_t longest) {
    const uint64_t limit = tasks_.empty() ? kSecond : kWatchMilliseconds * kMillisecond;
    pollfd waiting{signals_.descriptor(), POLLIN, 0};
    poll(&waiting, 1, static_cast<int>((std::min(longest, limit) + kMillisecond - 1) / kMillisecond));
    return pass_on_signals(signals_, command_.get());
  }

  std::vector<std::vector<Count>> read() {
    std::vector<std::vector<Count>> parts;
    for (size_t part = 0; part < counters_.size(); ++part) {
      std::vector<Count>& counts = parts.emplace_back(counters_[part].read());
      for (size_t i = 0; i < counts.size() && !job_.cumulative; ++i) {
        if (!counts[i].value) continue;
        // An estimate may fall as it gets better.
        counts[i].value = std::max(*counts[i].value - totals_[part][i], 0.0);
        totals_[part][i] += *counts[i].value;
      }
    }
    return parts;
  }

  const CountingJob& job_;
  std::unique_ptr<Command> command_;
  Signals signals_;
  std::vector<Counters> counters_;
  std::vector<std::vector<double>> totals_;
  std::vector<int32_t> tasks_;
};

}  // namespace

int count_in_intervals(const CountingJob& job, const CountsReceiver& receive) {
  return Run(job, plan_parts(job.parts)).run(receive);
}

std::vector<int32_t> parse_ids(std::string_view text) {
  std::vector<int32_t> ids;
  for (const std::string_view part : split(text, ',')) ids.push_back(parse_number<int32_t>(part).value_or(0));
  if (ids.empty() || std::ranges::min(ids) <= 0) throw UsageError("'{}' is not a list of ids such as 1234,1240", text);
  return ids;
}

}  // namespace stipple::compat
