#include "record/counting.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "pmu/machine.h"
#include "record/counting_run.h"

namespace stipple {

CountedRuns count_events(const RecordOptions& options, uint64_t repeats, std::function<void()> on_late_command) {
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
  const CountingRun run{{{target, plan.events}}, target.command, options.duration, 0, std::move(on_late_command)};

  CountedRuns result{target.describe(), reported_events(plan.events), {}, plan.notes};
  for (bool fell_short = false; result.runs.size() < repeats;) {
    const CountingRun::Ending ending = run.run([&](std::vector<std::vector<Count>> counts, uint64_t elapsed) {
      result.runs.push_back({std::move(counts.front()), elapsed});
    });
    result.runs.back().status = ending.status;
    if (!ending.shortfall.empty() && !std::exchange(fell_short, true)) result.notes.push_back(ending.shortfall);
    if (!ending.interrupted && ending.status == 0) continue;
    if (!ending.remark.empty()) result.notes.push_back(ending.remark);
    if (result.runs.size() < repeats) {
      result.notes.push_back(fmt::format("Stopped after {} of {}, as the last {}.", count_of(result.runs.size(), "run"),
                                         repeats, ending.interrupted ? "was interrupted" : "failed"));
    }
    break;
  }
  return result;
}

}  // namespace stipple
