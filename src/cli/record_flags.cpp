#include "cli/record_flags.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

Flags::Handler id_list(std::vector<int32_t>& ids) {
  return [&ids](const std::string& text) {
    const auto parts = split(text, ',');
    for (const std::string_view part : parts) ids.push_back(parse_number<int32_t>(trim(part)).value_or(0));
    if (parts.empty() || std::ranges::any_of(ids, [](int32_t id) { return id <= 0; })) {
      throw UsageError("'{}' is not a list of ids such as 1234,1240", text);
    }
  };
}

}  // namespace

void declare_target(Flags& flags, Target& target) {
  const auto cpus = [&target](const std::string& text) { target.cpus = parse_cpu_list(text); };
  flags.group("Targets (with one of these, a command only sets how long)");
  flags.option("-p,--pid", "PID,...", id_list(target.processes), "Running processes, with their new children");
  flags.option("-t,--tid", "TID,...", id_list(target.threads), "Running threads");
  flags.flag("-a,--all-cpus", target.all_cpus, "Everything on all CPUs");
  flags.option("-C,--cpu", "LIST", cpus, "Everything on these CPUs, as in 0-3,8");
  flags.text("-G,--cgroup", "PATH", target.cgroup, "A cgroup and those below it");
  for (const char* tasks : {"-p", "-t"}) {
    for (const char* wide : {"-a", "-C", "-G"}) flags.exclude(tasks, wide);
  }
  flags.command(target.command);
}

void declare_sampling(Flags& flags, RecordOptions& options) {
  const auto duration = [&options](const std::string& text) {
    options.duration = parse_seconds(text, "-d");
    if (options.duration == 0) throw UsageError("-d takes a number of seconds above 0");
  };
  SamplingRequest& sampling = options.sampling;
  flags.group("Sampling");
  flags.list("-e,--event", "EVENT", sampling.events, "What to sample (default: cpu-clock)");
  flags.count("-F,--freq", "HZ", sampling.frequency, fmt::format("Samples a second (default: {})", kDefaultFrequency));
  flags.count("-c,--count", "PERIOD", sampling.period, "Events between samples; for a clock, nanoseconds");
  flags.option("-d,--duration", "SECONDS", duration, "Stop after this long, and end the command");
  flags.flag("--all-user", sampling.user_only, "Sample only user code");
  flags.flag("--all-kernel", sampling.kernel_only, "Sample only kernel code");
  flags.exclude("-F", "-c");
  flags.exclude("--all-user", "--all-kernel");
}

}  // namespace stipple
