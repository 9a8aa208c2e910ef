#include "base/output.h"
#include "capture/perf_event.h"
#include "cli/command.h"
#include "record/diagnosis.h"
#include "record/selftest.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

int print_selftest(Output& output, size_t width) {
  bool failed = false;
  run_selftest([&](const CheckResult& check) {
    using enum CheckResult::Outcome;
    failed = failed || check.outcome == kFailed;
    const char* lead = check.outcome == kPassed ? "ok    " : check.outcome == kFailed ? "FAIL  " : "skip  ";
    output.write(wrap(lead, fmt::format("{}: {}", check.name, check.detail), width));
    output.flush();
  });
  return failed ? 1 : 0;
}

int run_doctor(Arguments arguments) {
  bool selftest = false;
  Flags flags("doctor", "Shows what this machine lets you profile, and the commands that unlock the rest.",
              "  stipple doctor\n  sudo stipple doctor --selftest");
  flags.flag("--selftest", selftest, "Record known work with each back end, and check the profiles");
  flags.parse(arguments);
  Output output = Output::standard_output();
  const size_t width = terminal_width(output.descriptor());
  // Where nothing can be recorded, the diagnosis says why.
  if (selftest && KernelSupport::probe().refusal == 0) return print_selftest(output, width);
  const std::vector<Capability> capabilities = diagnose();
  for (const Capability& capability : capabilities) {
    const std::string text = fmt::format("{}: {}", capability.name, capability.detail);
    output.write(wrap(capability.available ? "yes  " : "no   ", text, width));
    if (!capability.available && !capability.remedy.empty()) output.print("     to unlock: {}\n", capability.remedy);
  }
  output.flush();
  return capabilities.front().available && !selftest ? 0 : 1;
}

}  // namespace

extern const Subcommand doctor_command{"doctor", Subcommand::Group::kMachine, "Show what this machine lets you profile",
                                       run_doctor};

}  // namespace stipple
