// Runs scripts over profiles that are made by hand, with no kernel and no file.
#pragma once

#include <string>
#include <vector>

#include "support/profiles.h"

namespace stipple::test {

struct ScriptRun {
  std::string out;
  std::string warnings;  // A line for each.
  int status = 0;
};

// The script's name is "t.d". It is quiet unless `framed`.
ScriptRun run_script(const std::string& text, const LoadedProfile& recording = {},
                     const std::vector<std::string>& arguments = {}, bool framed = false);
// What `statements` print in BEGIN.
std::string printed_by(const std::string& statements);
// Why a script is refused, or "accepted".
std::string refusal_of(const std::string& text, const LoadedProfile& recording = {});

}  // namespace stipple::test
