// Records real programs with the real command, and looks at their stacks. A test that counts samples against CPU time
// names the timer, since the default is cycles wherever the machine has counters.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <string_view>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

// The names of a sample's frames from the root down, each between semicolons.
using StackTest = std::function<bool(std::string_view stack)>;
StackTest has(std::string_view frames);

class Recording : public ::testing::Test {
 protected:
  void SetUp() override;

  // Runs `script`, which must succeed, and reads the profile.stipple that it leaves.
  LoadedProfile record(std::string_view script) const;
  // Builds C source, which may use BURN, NOINLINE and KEEP_FRAME, as ./app.
  void build(std::string_view source, std::string_view compiler = "gcc -O2") const;
  // The words that run a command as a user without privileges, who can find ./stipple here.
  std::string as_ordinary_user() const;

  Sandbox sandbox;
};

uint64_t count(const LoadedProfile& profile, const StackTest& test);
double percent(const LoadedProfile& profile, const StackTest& test);
// Succeeds if many samples are in `function`, and each of them has exactly these callers, from main() down.
::testing::AssertionResult always_under(const LoadedProfile& profile, std::string_view callers,
                                        std::string_view function);
bool may_sample_kernel();
bool may_make_cgroups();

}  // namespace stipple::test
