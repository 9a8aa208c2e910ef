#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace stipple {

// Some processes and their descendants, followed for as long as any lives. A process that takes over the id of a
// member is not taken for it.
class ProcessFamily {
 public:
  // Throws if one of them is not running.
  explicit ProcessFamily(std::span<const int32_t> roots);

  // For one that is known to have belonged at `time`. That keeps an orphan, whose parent no longer tells.
  void adopt(int32_t pid, uint64_t time);
  // Those that are running now, less this process and the descendants that it may not inspect.
  std::vector<int32_t> members();
  // The descendants that the last call left out.
  const std::vector<int32_t>& closed_members() const { return closed_; }

 private:
  std::vector<int32_t> roots_;
  std::vector<int32_t> closed_;
  std::map<int32_t, uint64_t> seen_;  // When each was known to belong, on CLOCK_BOOTTIME.
};

}  // namespace stipple
