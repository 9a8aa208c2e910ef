// Moves records from the rings to the queue, in time order. It needs no kernel, so a machine can be played to it.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "capture/copy_crew.h"
#include "capture/duplicate_filter.h"
#include "capture/haste.h"
#include "capture/record_queue.h"
#include "capture/ring.h"
#include "capture/ring_watcher.h"

namespace stipple {

struct Drained {
  bool queue_full = false;  // Records are left in the rings.
  bool urgent = false;  // There is a file to open or a stack page to map, which must be done while the process lives.
};

class RingDrain {
 public:
  RingDrain(std::vector<Ring> rings, const RecordLayouts& layouts);

  void report_to(RingWatcher& watcher) { watchers_.push_back(&watcher); }
  bool is_watched() const { return !watchers_.empty(); }
  void filter_duplicates();

  Drained drain(RecordQueue& queue, bool writers_stopped);
  bool may_hide_losses() const { return std::ranges::any_of(rings_, &Ring::may_hide_losses); }

  CopyCrew& crew() { return crew_; }

 private:
  void take(const Ring& ring, uint8_t* room, RecordQueue& queue, Drained& drained);
  void release();
  void adjust_crew(uint64_t time);

  std::vector<Ring> rings_;
  const RecordLayouts& layouts_;
  std::optional<DuplicateFilter> duplicates_;
  std::vector<RingWatcher*> watchers_;
  Haste haste_;
  StackTops tops_;
  CopyCrew crew_;
  uint64_t stretch_start_ = 0;
  uint64_t stretch_cpu_time_ = 0;  // The draining thread's, at that start.
};

}  // namespace stipple
