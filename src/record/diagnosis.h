#pragma once

#include <string>
#include <vector>

namespace stipple {

// One thing that this machine lets this user do, or does not.
struct Capability {
  std::string name;
  bool available = false;
  std::string detail;
  std::string remedy;  // The command that unlocks it, if there is one.
};

// Tries each out, without sampling anything. The first is whether there can be a recording at all.
std::vector<Capability> diagnose();

}  // namespace stipple
