// What the scheduler says about one thread, in /proc.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.h"

namespace stipple {

class ThreadWatch {
 public:
  struct Times {
    uint64_t on_cpu = 0;  // Exact while it is stopped; otherwise up to a scheduler tick behind.
    uint64_t in_queue = 0;
    uint64_t turns = 0;  // How often it was given a CPU.
    bool operator==(const Times&) const = default;
  };
  struct State {
    bool runnable = false;
    bool ended = true;
    uint64_t preemptions = 0;
  };

  ThreadWatch(int32_t pid, int32_t tid);

  // Nothing once the thread is gone, even if another has its id.
  std::optional<Times> times() const;
  State state() const;
  // Another of its files; empty if it is gone.
  std::string read(std::string_view name) const;

 private:
  std::string directory_;
  Descriptor times_;
};

}  // namespace stipple
