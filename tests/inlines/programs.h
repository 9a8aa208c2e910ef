// Programs with inlined calls, and profiles of them.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

class Inlines : public testing::Test {
 protected:
  // Writes the sources: spin.c, in which main calls work, into which outer and inner are inlined, and which spends its
  // time on line 2; sort.cpp with count.cpp; and sort.rs.
  Inlines();

  // Builds `app` from spin.c, and records it as profile.stipple.
  void record_spin(const std::string& flags = "-g", const std::string& before_recording = "true");
  // The heaviest stack from main on, as folded text, after whatever was said on standard error.
  std::string heaviest(const std::string& flags = "", const std::string& environment = "");

  Sandbox sandbox_;
};

constexpr const char* kWholeStack = "main;work;outer_[i];inner_[i]\n";
constexpr const char* kPlainStack = "main;work\n";
// A filter from folded stacks to what Inlines::heaviest gives.
constexpr const char* kHeaviest = "sort -t' ' -k2,2n | tail -n 1 | sed 's/.*;main;/main;/; s/ [0-9]*$//'";

}  // namespace stipple::test
