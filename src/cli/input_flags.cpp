#include "cli/input_flags.h"

#include "analysis/wall_time.h"
#include "base/error.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

void parse_time_range(const std::string& text, FilterOptions& filter) {
  const size_t divider = text.find(',');
  if (divider == std::string::npos) throw UsageError("--time takes START,END in seconds, as in 1.5,3 or 2, or ,4");
  if (divider > 0) filter.from = parse_seconds(text.substr(0, divider), "--time");
  if (divider + 1 < text.size()) filter.until = parse_seconds(text.substr(divider + 1), "--time");
  if (filter.until <= filter.from) throw UsageError("--time {} ends before it starts", text);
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
  const auto cpus = [this](const std::string& text) { filter_.cpus = parse_cpu_list(text); };
  const auto time = [this](const std::string& text) { parse_time_range(text, filter_); };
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
  flags.text("--focus", "REGEX", filter_.focus, "Only stacks with a function that matches");
  flags.text("--ignore", "REGEX", filter_.ignore, "No stacks with a function that matches");
  flags.flag("--no-idle", filter_.without_idle, "No samples of idle CPUs");
  flags.option("--time", "START,END", time, "Only these seconds from the start");
}

FilterOptions FilterFlags::options() const {
  FilterOptions chosen = filter_;
  if (needs_waiting()) chosen.events = {std::string(wall_ ? WallTime::kEvent : Event::kWaiting)};
  return chosen;
}

}  // namespace stipple
