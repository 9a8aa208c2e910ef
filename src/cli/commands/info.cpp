#include "cli/command.h"
#include "cli/profile_input.h"
#include "ui/report.h"

namespace stipple {
namespace {

int run_info(Arguments arguments) {
  ProfileInput input;
  bool json = false;
  Flags flags("info", "Shows what a profile holds, and how far it can be trusted.",
              "  stipple info --json profile.stipple");
  flags.flag("--json", json, "Print JSON");
  input.declare_files(flags);
  flags.parse(arguments);

  input.read(nullptr);
  Output output = Output::standard_output();
  (json ? print_info_json : print_info)({input.profile(), input.totals(), input.format()}, output);
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand info_command{"info", Subcommand::Group::kAnalyse, "Show what a profile holds, and its verdict",
                                     run_info};

}  // namespace stipple
