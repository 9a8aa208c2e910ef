#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/quality.h"

namespace stipple {

// The names that --event-name gives to events which a file only numbers.
class GivenEventNames {
 public:
  // Each is CODE=NAME, with CODE as a number or as it is shown: "106", "0x6a", "pmu:0x6a". Throws UsageError.
  explicit GivenEventNames(const std::vector<std::string>& assignments);

  std::optional<std::string> find(uint64_t code);
  // Notes the codes that find() was never asked for, which are most likely mistyped.
  void note_unused(Quality& quality) const;

 private:
  std::map<uint64_t, std::string> names_;
  std::set<uint64_t> used_;
};

// A number in decimal or, behind 0x, in hexadecimal.
std::optional<uint64_t> parse_code(std::string_view text);

}  // namespace stipple
