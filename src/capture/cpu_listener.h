#pragma once

#include <cstdint>

#include "model/raw_events.h"

namespace stipple {

// A record that Stipple puts among the kernel's. Its one word is a time before which no record is still to come.
constexpr uint32_t kProgressRecord = 0x53540001;

// Follows what the CPUs do in a live recording. The decoder tells it of each record before it tells its sink.
class CpuListener {
 public:
  virtual ~CpuListener() = default;
  virtual void on_sample(const RawSample& sample) = 0;
  virtual void on_switch(uint64_t time, uint32_t cpu, int32_t old_pid, int32_t new_pid) = 0;
  virtual void on_loss() = 0;
  virtual void on_progress(uint64_t time) = 0;
};

}  // namespace stipple
