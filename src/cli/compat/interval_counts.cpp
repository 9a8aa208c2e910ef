#include "cli/compat/interval_counts.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "capture/perf_event.h"
#include "cli/command.h"
#include "cli/survivors.h"
#include "pmu/machine.h"
#include "record/counting_run.h"

namespace stipple::compat {
namespace {

std::vector<CountingRun::Part> plan_parts(const std::vector<CountedPart>& parts) {
  const KernelSupport support = KernelSupport::probe();
  if (support.refusal != 0) throw Error("{}", support.explain_refusal());
  const Machine machine = Machine::local();
  std::vector<CountingRun::Part> planned;
  std::set<std::string> notes;
  for (const auto& [target, events] : parts) {
    if (target.is_cpus() && !support.may_sample_cpus) {
      throw Error("no permission to count on CPUs; run as root, or 'sudo sysctl kernel.perf_event_paranoid=0'");
    }
    const Plan plan = plan_counting({.events = events}, support.site(machine, target.is_cpus()));
    if (reported_events(plan.events).size() != events.size()) throw UsageError("name each event once, and in no group");
    notes.insert(plan.notes.begin(), plan.notes.end());
    planned.push_back({target, plan.events});
  }
  for (const std::string& note : notes) tell_user(note);
  return planned;
}

// Leaves what has been added since `totals`, and brings those up to date.
void keep_growth(std::vector<Count>& counts, std::vector<double>& totals) {
  totals.resize(counts.size());
  for (size_t i = 0; i < counts.size(); ++i) {
    if (!counts[i].value) continue;
    // An estimate may fall as it gets better.
    counts[i].value = std::max(*counts[i].value - totals[i], 0.0);
    totals[i] += *counts[i].value;
  }
}

}  // namespace

int count_in_intervals(const CountingJob& job, const CountsReceiver& receive) {
  const CountingRun run{plan_parts(job.parts), job.command, job.duration, job.interval, tell_of_late_command};
  std::vector<std::vector<double>> totals(job.parts.size());
  const CountingRun::Ending ending = run.run([&](std::vector<std::vector<Count>> counts, uint64_t elapsed) {
    for (size_t part = 0; part < counts.size() && !job.cumulative; ++part) keep_growth(counts[part], totals[part]);
    receive(counts, elapsed);
  });
  if (!ending.shortfall.empty()) tell_user(ending.shortfall);
  if (!ending.remark.empty()) tell_user(ending.remark);
  return ending.status;
}

std::vector<int32_t> parse_ids(std::string_view text) {
  std::vector<int32_t> ids;
  for (const std::string_view part : split(text, ',')) ids.push_back(parse_number<int32_t>(part).value_or(0));
  if (ids.empty() || std::ranges::min(ids) <= 0) throw UsageError("'{}' is not a list of ids such as 1234,1240", text);
  return ids;
}

}  // namespace stipple::compat
