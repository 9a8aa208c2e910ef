// A library that is built for the test, and a profile with samples at chosen places in it.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "model/details.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

class Annotating : public testing::Test {
 protected:
  struct Place {
    std::string function;
    uint64_t offset = 0;  // From its start.
  };

  // Runs `compiler` to make lib.so, in which addresses and file offsets are equal.
  void build(const std::string& compiler);
  // The same for a function `hot` of these x86-64 statements.
  void assemble(const std::string& statements);
  uint64_t address_of(const std::string& symbol);
  // `stack` starts with the outermost.
  void sample(const std::vector<Place>& stack, uint64_t count, const Details& details = {});
  // Writes profile.stipple, and runs the script.
  Outcome run(const std::string& script);
  // What `stipple annotate` prints of its functions, without the first lines and the verdict.
  std::string listing(const std::string& flags);
  // The result of a jq filter on the first function of `stipple annotate --json`.
  std::string query(const std::string& flags, const std::string& filter);

  Sandbox sandbox_;
  LoadedProfile loaded_;
  Module module_;
};

// A C file whose function `hot` has loops, a call to `helper` and a call to another library's `outside`.
extern const char* const kLoopSource;

}  // namespace stipple::test
