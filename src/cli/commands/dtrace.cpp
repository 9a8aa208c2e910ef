#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/probe/request.h"

namespace stipple {
namespace {

int run_dtrace(Arguments arguments) {
  // A build that asks for a header must not take the help for one.
  const auto is_script = [](const std::string& word) { return word.starts_with("-s"); };
  if (std::ranges::count(arguments, "-h") != 0 && std::ranges::any_of(arguments, is_script)) {
    throw UsageError("there are no static probes, so -h makes no header");
  }
  ProbeRequest request{.speaker = "dtrace"};
  // As in -P 'profile { trace(cpu); }'.
  const auto provider = [&request](std::string text) {
    request.add_text(text.insert(std::min(text.find_first_of(" \t\n/{"), text.size()), ":::"));
  };
  const auto buffer = [&request](const std::string& size) { request.options.set("bufsize=" + size); };
  Flags flags(
      "dtrace", "Takes dtrace's flags and runs 'stipple probe'. Other words are the script's $1, $2 and so on.",
      "  stipple dtrace -x ustackframes=100 -n 'profile-97 { @[ustack()] = count(); }' -c ./server -o out.stacks");
  request.declare(flags);
  flags.option("-P", "PROVIDER", provider, "All probes of profile or of dtrace");
  flags.flag("-Z", request.options.allow_unmatched, "Pass over descriptions that match no probe");
  flags.flag("-e", request.check_only, "Check the script, and do not run it");
  flags.option("-b", "SIZE", buffer, "Has no effect: output is never dropped");
  flags.command(request.arguments, "[WORD...]");
  flags.exclude("-p", "-c");
  flags.parse(arguments);
  return run_probes(request);
}

}  // namespace

extern const Subcommand dtrace_command{"dtrace", Subcommand::Group::kOlderTool, "DTrace's command line for 'probe'",
                                       run_dtrace};

}  // namespace stipple
