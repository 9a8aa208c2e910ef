// A command is a file src/cli/commands/NAME.cpp that defines `extern const Subcommand NAME_command`; the build lists
// it.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "base/output.h"
#include "cli/flags.h"

namespace stipple {

constexpr const char* kDefaultProfile = "profile.stipple";

struct Subcommand {
  // The heading that the help lists it under. An older tool's command also answers to a link of its name.
  enum class Group : uint8_t { kRecord, kAnalyse, kMachine, kOlderTool };

  std::string_view name;
  Group group;
  std::string_view purpose;
  // Takes the arguments behind the name, and returns the exit status or throws.
  int (*run)(Arguments);
};

std::span<const Subcommand* const> all_commands();

// Runs the command that `program`, the name it was started by, or else the first argument names, and turns what it
// throws into a message and a status.
int run_command(std::string_view program, Arguments arguments);

// Prints "stipple: message" on standard error.
void tell_user(std::string_view message);
void tell_failure(const std::exception& error);
// Finishes an output that was open while a job ran. If it is then no longer at `path`, says so and updates that.
void finish_output(Output& output, std::string& path);

}  // namespace stipple
