#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/sandbox.h"

namespace stipple::test {

constexpr std::string_view kCounters =
    R"c(// The program whose code and data the generated recordings refer to. Run, it touches each page of `table` once.
#include <stddef.h>

enum { kPage = 4096, kPages = 200 };

_Alignas(64) volatile long counters[8];
_Alignas(64) volatile long total[8];
_Alignas(kPage) volatile char table[kPages * kPage];

void count(int i) { ++counters[i]; }

void add(long amount) { total[0] += amount; }

void fill(void) {
  for (size_t i = 0; i < kPages; ++i) table[i * kPage] = 1;
}

int main(void) {
  fill();
  return 0;
}
)c";

// A sandbox with the program `counters`, in which `generate KIND` makes KIND.data; see generate.py.
class Generated : public testing::Test {
 protected:
  void SetUp() override {
    box.write("counters.c", kCounters);
    box.output("gcc -g -O1 -fPIE -pie -Wl,--build-id -o counters counters.c");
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
