#include <map>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/manual/page.h"

namespace stipple {
namespace {

int run_manual(Arguments arguments) {
  const std::map<std::string, decltype(&man_page)> writers{
      {"man", man_page}, {"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}};
  std::string reader = "man";
  Flags flags("manual", "Prints the manual page, or the completions for a shell.",
              "  stipple manual | man -l -\n  source <(stipple manual --for bash)");
  flags.text("--for", "man|bash|zsh|fish", reader, "The program that will read it (default: man)");
  flags.parse(arguments);
  if (!writers.contains(reader)) throw UsageError("--for takes man, bash, zsh or fish, not '{}'", reader);
  Output output = Output::standard_output();
  output.write(writers.at(reader)(all_manual_pages()));
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand manual_command{"manual", Subcommand::Group::kMachine,
                                       "Print the manual page or a shell's completions", run_manual};

}  // namespace stipple
