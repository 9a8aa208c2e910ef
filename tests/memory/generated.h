#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/sandbox.h"

namespace stipple::test {

// A sandbox with the program `counters`, in which `generate KIND` makes KIND.data; see generate.py.
class Generated : public testing::Test {
 protected:
  void SetUp() override {
    box.output("gcc -g -O1 -fPIE -pie -Wl,--build-id -o counters $SOURCE/tests/memory/counters.c");
  }

  void generate(const std::string& kind) const {
    box.output("python3 $SOURCE/tests/memory/generate.py " + kind + " counters " + kind + ".data");
  }
  // What jq makes of a command's JSON, a line for each result.
  std::string query(const std::string& command, std::string_view filter) const {
    return box.output("set -o pipefail; stipple " + command + " --json | jq -r " + shell_quoted(filter));
  }

  Sandbox box;
};

}  // namespace stipple::test
