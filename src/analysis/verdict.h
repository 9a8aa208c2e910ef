// How far a profile can be trusted, worked out from its quality counters alone.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/quality.h"

namespace stipple {

// Ordered from best to worst.
enum class Grade : uint8_t { kGood, kFair, kPoor };
std::string_view grade_name(Grade grade);

struct Finding {
  struct Cause {
    std::string amount;
    const CounterInfo* counter;
  };

  std::string_view topic;  // "samples", "stacks", "names", "time" or "waiting".
  Grade grade = Grade::kGood;
  std::string summary;
  std::vector<Cause> causes;  // Largest first.
};

struct Verdict {
  Grade grade = Grade::kGood;
  std::vector<Finding> findings;  // Only on what the profile's source lets one know.
  std::vector<std::string> notes;
};

Verdict judge(const Quality& quality, uint64_t samples);

}  // namespace stipple
