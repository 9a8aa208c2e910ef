// Records known work with each back end that this machine has, and compares the profile with the truth.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace stipple {

struct CheckResult {
  enum class Outcome : uint8_t { kPassed, kFailed, kSkipped };

  std::string name;
  Outcome outcome = Outcome::kSkipped;
  std::string detail;  // What was measured, or why nothing was.
};

// Calls `report` as each check ends. It samples only a thread of this process.
void run_selftest(const std::function<void(const CheckResult&)>& report);

}  // namespace stipple
