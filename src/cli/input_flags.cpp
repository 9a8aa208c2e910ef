#include "cli/input_flags.h"

#include <algorithm>
#include <iterator>

#include "analysis/wall_time.h"
#include "base/error.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

TimeRange parse_time_range(const std::string& text) {
  const size_t divider = text.find(',');
  if (divider == std::string::npos) throw UsageError("--time takes START,END in seconds, as in 1.5,3 or 2, or ,4");
  TimeRange range;
  if (divider > 0) range.from = parse_seconds(text.substr(0, divider), "--time");
  if (divider + 1 < text.size()) range.until = parse_seconds(text.substr(divider + 1), "--time");
  if (range.until <= range.from) throw UsageError("--time {} ends before it starts", text);
  return range;
}

void add_time_range(TimeRange range, std::vector<TimeRange>& ranges) {
  if (!ranges.empty()) {
    // Side by side, "2," and ",4" would choose everything, so they are the two ends of one range.
    TimeRange& last = ranges.back();
    const TimeRange common{std::max(last.from, range.from), std::min(last.until, range.until)};
    const auto are_ends = [](TimeRange start, TimeRange end) { return start.until == UINT64_MAX && end.from == 0; };
    if ((are_ends(last, range) || are_ends(range, last)) && common.from < common.until) {
      last = common;
      return;
    }
  }
  ranges.push_back(range);
}

}  // namespace

void declare_reading(Flags& flags, ReadOptions& options) {
  flags.group("For other tools' files");
  flags.text("--sysroot", "DIR", options.sysroot, "A copy of the recorded machine's files");
  flags.each("--debug-dir", "DIR", options.debug_directories, "Binaries and debug files, by build id or name");
  flags.text("--kallsyms", "FILE", options.kallsyms, "A copy of the recorded machine's /proc/kallsyms");
  flags.text("--cookies", "FILE", options.cookies, "The paths of an OProfile stream's cookies");
  flags.text("--pmu-events", "DIR", options.pmu_events, "The event tables of the FreeBSD that wrote a log");
  flags.each("--event-name", "CODE=NAME", options.event_names, "Names an event that a log only numbers");
}

void FilterFlags::declare(Flags& flags) {
  const auto cpus = [this](const std::string& text) {
    std::ranges::copy(parse_cpu_list(text), std::back_inserter(filter_.cpus));
  };
  const auto time = [this](const std::string& text) { add_time_range(parse_time_range(text), filter_.times); };
  flags.group("Filters");
  flags.each("-e,--event", "NAME", filter_.events, "Only this event, which may be derived from IBS samples");
  flags.flag("--on-cpu", filter_.without_waiting, "Only the time that threads ran");
  flags.flag("--waiting", waiting_, "Only the time that they waited, from 'record --wall'");
  flags.flag("--wall", wall_, "Both together, as one event");
  for (const char* other : {"-e", "--on-cpu", "--waiting"}) flags.exclude("--wall", other);
  for (const char* other : {"-e", "--on-cpu"}) flags.exclude("--waiting", other);
  flags.list("--process,--pid", "NAME|PID", filter_.processes, "Only these processes");
  flags.list("--thread,--tid", "NAME|TID", filter_.threads, "Only these threads");
  flags.list("-G,--cgroup", "PATH", filter_.cgroups, "Only these cgroups, and those below them");
  flags.option("-C,--cpu", "LIST", cpus, "Only these CPUs, as in 0-3,8");
  flags.list("--module", "NAME", filter_.modules, "Only samples taken in these modules");
  flags.each("--function", "NAME", filter_.functions, "Only stacks with this function");
  flags.each("--focus", "REGEX", filter_.focus, "Only stacks with a function that matches");
  flags.each("--ignore", "REGEX", filter_.ignore, "No stacks with a function that matches");
  flags.flag("--no-idle", filter_.without_idle, "No samples of idle CPUs");
  flags.option("--time", "START,END", time, "Only these seconds from the start");
}

FilterOptions FilterFlags::options() const {
  FilterOptions chosen = filter_;
  if (needs_waiting()) chosen.events = {std::string(wall_ ? WallTime::kEvent : Event::kWaiting)};
  return chosen;
}

}  // namespace stipple
