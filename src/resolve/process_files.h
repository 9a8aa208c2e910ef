#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "base/file.h"
#include "model/quality.h"

namespace stipple {

// What a running process leaves for profilers, as seen in its own namespaces. It stays in reach when the process and
// its container have gone. Anyone can write to /tmp, so a file counts only if the process could have made it.
class ProcessFiles {
 public:
  // A process that has gone already is taken to have been this user's, to have run here, and to have started no sooner
  // than `earliest_start`, in nanoseconds since 1970.
  ProcessFiles(int32_t pid, uint64_t earliest_start, Quality& quality);

  // Each is empty if there is no such file.
  Descriptor open_perf_map() const;
  Descriptor open(const std::string& path) const;
  // Reading it fails once the process has ended or called exec.
  const Descriptor& memory() const { return memory_; }

 private:
  // `tid` is a thread of it that has not ended.
  ProcessFiles(int32_t pid, int32_t tid, uint64_t earliest_start, Quality& quality);

  Descriptor open_at(int directory, const std::string& path) const;

  int32_t pid_;
  Quality& quality_;
  bool in_reach_;  // Its root directory was, when it was first seen.
  Descriptor temporary_;
  Descriptor memory_;
  int32_t own_pid_;  // In its own namespace.
  uid_t user_;
  uint64_t start_date_;
};

}  // namespace stipple
