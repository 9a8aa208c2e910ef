#include "cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "record/signals.h"

namespace stipple {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

constexpr auto kHeadings = std::to_array<std::string_view>({"Record", "Analyse", "This machine", "Older tools"});

const Subcommand* find_command(std::string_view name) {
  const auto commands = all_commands();
  const auto found = std::ranges::find(commands, name, &Subcommand::name);
  return found == commands.end() ? nullptr : *found;
}

std::string overview() {
  std::string text = "Stipple, a sampling profiler\nUsage: stipple COMMAND [OPTIONS]\n";
  for (size_t group = 0; group < kHeadings.size(); ++group) {
    std::string rows;
    for (const Subcommand* command : all_commands()) {
      if (static_cast<size_t>(command->group) != group) continue;
      rows += fmt::format("  {:12}{}\n", command->name, command->purpose);
    }
    if (!rows.empty()) text += fmt::format("\n{}:\n{}", kHeadings[group], rows);
  }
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
  const Subcommand* command = find_command(name);
  if (command == nullptr) throw UsageError("there is no command '{}' (see 'stipple --help')", name);
  try {
    return command->run(rest);
  } catch (const UsageError& error) {
    throw UsageError("{} (see 'stipple {} --help')", error.what(), name);
  }
}

}  // namespace

void tell_user(std::string_view message) {
  write_all(STDERR_FILENO, as_bytes(fmt::format("stipple: {}\n", printable(message))));
}

void tell_failure(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    return tell_user(
        fmt::format("cannot use {}: {}", failure->path1().string(), describe_errno(failure->code().value())));
  }
  tell_user(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
}

void finish_output(Output& output, std::string& path) {
  std::string place = output.finish();
  if (path == "-" || place == path) return;
  tell_user(fmt::format("{} was moved or its folder deleted meanwhile; it is now {}", path, place));
  path = std::move(place);
}

int run_command(std::string_view program, Arguments arguments) {
  const Subcommand* linked = find_command(program.substr(program.rfind('/') + 1));
  const bool is_link = linked != nullptr && linked->group == Subcommand::Group::kOlderTool;
  if (arguments.empty() && !is_link) {
    write_all(STDERR_FILENO, as_bytes(overview()));
    return kWrongCall;
  }
  try {
    const int status =
        is_link ? dispatch(std::string(linked->name), arguments) : dispatch(arguments.front(), arguments.subspan(1));
    // A shell stops its script only if the program dies of Ctrl-C, as the command has.
    if (status == 128 + SIGINT && got_keyboard_interrupt()) die_of(SIGINT);
    return status;
  } catch (const HelpShown&) {
    return 0;
  } catch (const UsageError& error) {
    tell_user(error.what());
    return kWrongCall;
  } catch (const std::exception& error) {
    tell_failure(error);
    return kFailure;
  }
}

}  // namespace stipple
