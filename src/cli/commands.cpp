#include "cli/commands.h"

#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

struct CommandEntry {
  std::string_view name;
  int (*run)(Arguments);
  std::string_view purpose;
};

constexpr auto kCommands = std::to_array<CommandEntry>({
    {"record", run_record, "Profile a command, processes, a cgroup or CPUs"},
    {"report", run_report, "Show where the time went"},
    {"export", run_export, "Write a profile in another format"},
    {"info", run_info, "Show what a profile holds, and its verdict"},
    {"doctor", run_doctor, "Show what this machine lets you profile"},
});

std::string overview() {
  std::string text = "Stipple, a sampling profiler\nUsage: stipple COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry& command : kCommands) text += fmt::format("  {:10}{}\n", command.name, command.purpose);
  return text + "\nStart with: stipple record -- PROGRAM && stipple report\nEach command takes --help.\n";
}

int print(std::string_view text) {
  Output output = Output::standard_output();
  output.write(text);
  output.flush();
  return 0;
}

int dispatch(const std::string& name, Arguments rest) {
  if (name == "help" && !rest.empty()) return dispatch(rest.front(), std::array{std::string("--help")});
  if (name == "help" || name == "--help" || name == "-h") return print(overview());
  if (name == "--version" || name == "version") return print("stipple " STIPPLE_VERSION "\n");
  for (const CommandEntry& command : kCommands) {
    if (command.name != name) continue;
    try {
      return command.run(rest);
    } catch (const UsageError& error) {
      throw UsageError("{} (see 'stipple {} --help')", error.what(), name);
    }
  }
  throw UsageError("there is no command '{}' (see 'stipple --help')", name);
}

}  // namespace

void tell_user(std::string_view message) {
  write_all(STDERR_FILENO, as_bytes(fmt::format("stipple: {}\n", printable(message))));
}

int run_command(Arguments arguments) {
  if (arguments.empty()) {
    write_all(STDERR_FILENO, as_bytes(overview()));
    return kWrongCall;
  }
  try {
    return dispatch(arguments.front(), arguments.subspan(1));
  } catch (const HelpShown&) {
    return 0;
  } catch (const UsageError& error) {
    tell_user(error.what());
    return kWrongCall;
  } catch (const std::bad_alloc&) {
    tell_user("out of memory");
    return kFailure;
  } catch (const std::exception& error) {
    tell_user(error.what());
    return kFailure;
  }
}

}  // namespace stipple
