#include "cli/command.h"
#include "cli/record_flags.h"
#include "cli/survivors.h"
#include "record/counting.h"
#include "ui/counts_report.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

int run_stat(Arguments arguments) {
  RecordOptions options;
  uint64_t repeats = 1;
  bool json = false;
  std::string path = "-";
  Flags flags("stat", "Counts events in a command, running processes, a cgroup or CPUs.",
              "  stipple stat -- make -j8\n  stipple stat -r 10 -e '{cycles,instructions}' -- ./program\n"
              "  stipple stat --json -o counts.json -p 1234 -d 10");
  flags.each("-e,--event", "EVENT,...", options.sampling.events,
             "What to count (default: time, switches, faults, cycles, instructions and branches)");
  flags.count("-r,--repeat", "N", repeats, "Run this many times, and give the mean and the deviation");
  declare_duration(flags, options.duration);
  flags.flag("--all-user", options.sampling.user_only, "Count only in user code");
  flags.flag("--all-kernel", options.sampling.kernel_only, "Count only in kernel code");
  flags.exclude("--all-user", "--all-kernel");
  flags.flag("--json", json, "Print JSON");
  flags.text("-o,--output", "FILE", path, "Write here, apart from the command's own output");
  declare_target(flags, options.target);
  flags.parse(arguments);

  Output output = Output::create(path);
  const CountedRuns counted = count_events(options, repeats, tell_of_late_command);
  if (json) {
    print_counts_json(counted, output);
  } else {
    print_counts(counted, output, terminal_width(output.descriptor()));
  }
  finish_output(output, path);
  return counted.runs.back().status;
}

}  // namespace

extern const Subcommand stat_command{"stat", Subcommand::Group::kRecord, "Count events, without sampling", run_stat};

}  // namespace stipple
