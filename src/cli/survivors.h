#pragma once

#include <string>

#include "cli/command.h"

namespace stipple {

inline void tell_of_late_command() { tell_user("the counting has ended; waiting for the command"); }

// After Stipple has sent a command SIGTERM. `names` are Recorder::survivors().
inline void tell_survivors(const std::string& names) {
  if (!names.empty()) tell_user("only the command was sent SIGTERM; these of its processes run on: " + names);
}

}  // namespace stipple
