#include "base/output.h"
#include "cli/command.h"
#include "record/diagnosis.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

int run_doctor(Arguments arguments) {
  Flags("doctor", "Shows what this machine lets you profile, and the commands that unlock the rest.", "")
      .parse(arguments);
  const std::vector<Capability> capabilities = diagnose();
  Output output = Output::standard_output();
  const size_t width = terminal_width(output.descriptor());
  for (const Capability& capability : capabilities) {
    const std::string text = fmt::format("{}: {}", capability.name, capability.detail);
    output.write(wrap(capability.available ? "yes  " : "no   ", text, width));
    if (!capability.available && !capability.remedy.empty()) output.print("     to unlock: {}\n", capability.remedy);
  }
  output.flush();
  return capabilities.front().available ? 0 : 1;
}

}  // namespace

extern const Subcommand doctor_command{"doctor", Subcommand::Group::kMachine, "Show what this machine lets you profile",
                                       run_doctor};

}  // namespace stipple
