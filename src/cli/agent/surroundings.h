#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/target.h"

namespace stipple::agent {

// What events are tied to. The kernel does not revive them when a CPU comes back or a cgroup is made anew, as at a
// service's restart. Each is known here by the inode of a folder that goes and comes with it, so even an absence that
// was too short to see shows.
struct Surroundings {
  std::map<int, uint64_t> cpus;  // Those that are online.
  uint64_t cgroup = 0;           // 0 if there is none.

  static Surroundings of(const Target& target);
  // A sentence for the verdict of the file that was being written.
  std::string explain_change(const Surroundings& before) const;
  // Leaves a list without any online CPU as it is.
  void leave_out_offline(std::vector<int>& chosen) const;

  bool operator==(const Surroundings&) const = default;
};

}  // namespace stipple::agent
