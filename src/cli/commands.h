// Each command takes the arguments behind its name, and returns the exit status or throws.
#pragma once

#include <string_view>

#include "cli/flags.h"

namespace stipple {

constexpr const char* kDefaultProfile = "profile.stipple";

int run_record(Arguments arguments);
int run_report(Arguments arguments);
int run_export(Arguments arguments);
int run_info(Arguments arguments);
int run_doctor(Arguments arguments);

// Runs the command that `arguments` name, and turns what it throws into a message and a status.
int run_command(Arguments arguments);

// Prints "stipple: message" on standard error.
void tell_user(std::string_view message);

}  // namespace stipple
