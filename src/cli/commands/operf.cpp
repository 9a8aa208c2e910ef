#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/compat/operf_run.h"
#include "cli/record_run.h"

namespace stipple {
namespace {

int run_operf(Arguments arguments) {
  std::vector<std::string> native;
  std::vector<std::string> command;
  std::string directory = compat::kOperfDirectory;
  std::string process;
  compat::Separation separation;
  bool whole_machine = false;
  bool append = false;
  bool always = false;
  const auto events = [&native](const std::string& text) { native.insert(native.end(), {"-e", text}); };
  const auto kernel = [](const std::string& path) {
    if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}", path, describe_errno());
    tell_user("--vmlinux is not needed: the kernel's names are taken from the running kernel");
  };
  Flags flags("operf", "Takes operf's flags, and runs 'stipple record' into a session for opreport and opannotate.",
              "  stipple operf ./server && stipple opreport -l\n  sudo stipple operf -s -e CPU_CLK_UNHALTED:500000");
  flags.text("-p,--pid", "PID", process, "A running process, until it ends or until Ctrl-C");
  flags.flag("-s,--system-wide", whole_machine, "Everything, until Ctrl-C");
  flags.option("-e,--events", "NAME:COUNT[:MASK[:KERNEL[:USER]]],...", events, "Default: cycles, or else the timer");
  flags.flag("-t,--separate-thread", separation.threads, "Have reports keep threads apart");
  flags.flag("-c,--separate-cpu", separation.cpus, "Have reports keep CPUs apart");
  flags.text("-d,--session-dir", "DIR", directory, "Default: oprofile_data");
  flags.flag("-a,--append", append, "Add to the current session");
  flags.flag("-g,--callgraph", always, "Always so: whole stacks are recorded");
  flags.flag("-l,--lazy-conversion", always, "Always so: nothing is converted during the run");
  flags.option("-k,--vmlinux", "FILE", kernel, "Not needed: the running kernel gives its names");
  flags.command(command);
  flags.parse(arguments);
  if (std::ranges::count(std::array{!command.empty(), !process.empty(), whole_machine}, true) != 1) {
    throw UsageError("give one of a command, --pid and --system-wide");
  }
  if (whole_machine) native.emplace_back("-a");
  if (!process.empty()) native.insert(native.end(), {"-p", process});

  const compat::OperfRun run(directory, append, separation);
  native.insert(native.end(), {"-o", run.path(), "--"});
  native.insert(native.end(), command.begin(), command.end());
  return run_record(native, [&] { run.start(); });
}

}  // namespace

extern const Subcommand operf_command{"operf", Subcommand::Group::kOlderTool, "OProfile's command line for 'record'",
                                      run_operf};

}  // namespace stipple
