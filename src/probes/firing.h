#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/sample.h"

namespace stipple::probes {

// A probe's moment, and what was running then.
struct Firing {
  uint64_t time = 0;
  uint64_t count = 1;  // More than 1 where a recording has added up equal samples.
  uint64_t lateness = 0;
  uint64_t pc = 0;           // The run-time address of the innermost frame, or 0 if it is not known.
  uint64_t thread_time = 0;  // The CPU time of the thread's samples so far.
  std::optional<ThreadId> thread;
  StackId stack = StackId::kEmpty;
  uint32_t cpu = 0;
};

class FiringSink {
 public:
  virtual ~FiringSink() = default;
  // `probe` is a place in Program::probes. Returns false once the script has called exit().
  virtual bool fire(size_t probe, const Firing& firing) = 0;
};

// Of a process that has ended, they stay as they are here.
struct ProcessFacts {
  int64_t parent = kUnknownId;
  int64_t user = kUnknownId;
  int64_t group = kUnknownId;
  std::string arguments;
};

// All that a running script has of the world besides its firings.
struct Surroundings {
  std::function<void(std::string_view)> write;
  std::function<void(std::string_view)> warn;
  std::function<ProcessFacts(int32_t pid)> describe_process;  // Not set for a recording.
  int32_t target = kUnknownId;
};

}  // namespace stipple::probes
