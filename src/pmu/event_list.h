#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pmu/plan.h"

namespace stipple {

struct ListedEvent {
  std::string name;       // As -e takes it.
  std::string_view kind;  // "software", "hardware", "cache", "pmu" or "vendor".
  std::string description;
};

// The events of a machine. Generic ones are tried out where the site has a trial, as no file tells which exist.
std::vector<ListedEvent> list_events(const SamplingSite& site);

}  // namespace stipple
