// Profiles that every export is tried on, and the ways to the programs that read exports.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

// Ten samples in one thread: 5 in parse, 3 in a kernel function below write, and 2 in a recursive walk.
LoadedProfile plain_profile();
// The same, and 2 samples of page-faults in a second thread, with uneven periods and hardware details.
LoadedProfile two_event_profile();
// As read from text: no times, threads, modules or addresses. Rows of 7 and 2 samples, and 1 without a stack.
LoadedProfile bare_profile();
// Four samples in main;outer;helper, where helper is inlined, with source files and lines.
LoadedProfile inlined_profile();
// Three samples in main;parse on line 4 of parse.c, and four in main;parse;parse on line 21 of body.inc.
LoadedProfile two_file_profile();
// One sample in a function for each of `names`, in a thread, event and run that are all called names[0].
LoadedProfile profile_of_names(const std::vector<std::string>& names);
LoadedProfile hostile_profile();

class ExportTest : public testing::Test {
 protected:
  using Notes = std::vector<std::string>;

  // Writes the file "out".
  Notes write(const LoadedProfile& profile, std::string_view format, const ExportOptions& options = {}) const {
    return profile.write(format, sandbox.path("out"), options);
  }
  // Run a script that can reach what tests/exports/setup.sh fetches.
  std::string output(const std::string& script) const;
  bool has(const std::string& program) const;

  Sandbox sandbox;
};

}  // namespace stipple::test

#define SKIP_WITHOUT(program) \
  if (!has(program)) GTEST_SKIP() << (program) << " is absent; see tests/exports/packages.txt and setup.sh"
