#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "base/clock.h"

namespace stipple {

// Sees records on the draining thread, long before they are resolved. It must never wait.
class RingWatcher {
 public:
  // With a watcher, the rings are drained at least this often.
  static constexpr uint64_t kInterval = 4 * kMillisecond;

  virtual ~RingWatcher() = default;
  // The bytes of a sample's stack may not be there yet.
  virtual void on_record(Bytes record) = 0;
  // The rings are empty of what was written before `time`.
  virtual void on_drained(uint64_t time) = 0;
};

}  // namespace stipple
