#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/input_flags.h"
#include "cli/probe/request.h"

namespace stipple {
namespace {

void warn_of_unused(const ReadOptions& reading) {
  for (const auto& [flag, is_absent] : {std::pair("--sysroot", reading.sysroot.empty()),
                                        {"--debug-dir", reading.debug_directories.empty()},
                                        {"--kallsyms", reading.kallsyms.empty()},
                                        {"--cookies", reading.cookies.empty()},
                                        {"--pmu-events", reading.pmu_events.empty()},
                                        {"--event-name", reading.event_names.empty()}}) {
    if (!is_absent) tell_user(fmt::format("{} has no effect without -i", flag));
  }
}

int run_probe(Arguments arguments) {
  ProbeRequest request{.speaker = "stipple"};
  Flags flags(
      "probe",
      "Runs a script in DTrace's language at the firings of timers: on all CPUs, on one job, or over a recording.\n"
      "Words behind the flags are the script's $1, $2 and so on. A command may also follow '--'.",
      "  stipple probe -n 'profile-997 /arg1/ { @[execname, ustack()] = count(); }' -c ./server\n"
      "  sudo stipple probe -n 'profile-99 { @[execname] = count(); } tick-5s { exit(0); }'\n"
      "  stipple probe -n 'profile-997 { @[ufunc(arg1)] = count(); }' -i profile.stipple");
  request.declare(flags);
  flags.flag("-a,--all-cpus", request.target.all_cpus, "Watch all CPUs, and let the command only set how long");
  flags.group("Over a recording");
  flags.text("-i,--input", "FILE", request.input, "A profile in any format, a folder, or - for standard input");
  flags.text("--event", "NAME", request.event, "The event that profile probes follow (default: its timer)");
  declare_reading(flags, request.reading);
  flags.command(request.arguments, "[WORD...] [-- COMMAND...]");
  for (const char* live : {"-c", "-p", "-a", "--runtimes"}) flags.exclude("-i", live);
  flags.exclude("-p", "-a");
  flags.exclude("-p", "-c");
  const auto divider = std::ranges::find(arguments, "--");
  flags.parse({arguments.begin(), divider});
  if (divider != arguments.end()) {
    if (!request.target.command.empty() || !request.target.processes.empty() || !request.input.empty()) {
      throw UsageError("a command behind '--' excludes -c, -p and -i");
    }
    request.target.command.assign(divider + 1, arguments.end());
    if (request.target.command.empty()) throw UsageError("there is no command behind '--'");
  }
  if (request.input.empty() && !request.event.empty())
    throw UsageError("--event needs -i; live probes follow the timer");
  if (request.input.empty()) warn_of_unused(request.reading);
  return run_probes(request);
}

}  // namespace

extern const Subcommand probe_command{"probe", Subcommand::Group::kRecord,
                                      "Run a DTrace timer script, live or over a recording", run_probe};

}  // namespace stipple
