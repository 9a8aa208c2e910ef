// The open events of one recording, and the ring for each CPU that they all write to.
// It belongs to the draining thread; other threads may read layouts() once all scopes are open.
#pragma once

#include <poll.h>

#include <memory>
#include <optional>
#include <vector>

#include "base/file.h"
#include "capture/perf_event.h"
#include "capture/record_layout.h"
#include "capture/record_queue.h"
#include "capture/ring_drain.h"
#include "capture/ring_sizes.h"
#include "capture/ring_watcher.h"
#include "pmu/plan.h"

namespace stipple {

// Something to observe: a thread, a cgroup or everything, on some or all CPUs.
struct Scope {
  int tid = -1;
  int cgroup = -1;        // A descriptor of its directory.
  std::vector<int> cpus;  // Empty for all.
  bool sampled = true;
  bool tracked = true;  // Its maps, names, forks and exits are reported.
  bool with_descendants = false;
  bool from_exec = false;         // It starts by itself at the thread's next exec.
  bool may_be_duplicate = false;  // The thread may have inherited the same events.
};

class Session {
 public:
  // Samples name their event by its place in reported_events(plan).
  Session(std::vector<PlannedEvent> plan, const KernelSupport& support);

  // Returns false if the thread no longer exists.
  bool open(const Scope& scope);
  void start();
  void stop();
  void report_to(RingWatcher& watcher) { drain_->report_to(watcher); }

  // Waits until a ring needs draining, `other` is readable or the time is up. Returns whether `other` is.
  bool wait(int other, uint64_t timeout);
  Drained drain(RecordQueue& queue) { return drain_->drain(queue, stopped_); }
  // Whether every sampled thread has ended, with all its descendants. Never so for cgroups and CPUs.
  bool targets_ended() const { return next_watched_ == watched_.size() && !watched_.empty(); }

  const std::vector<PlannedEvent>& plan() const { return plan_; }
  const RecordLayouts& layouts() const { return layouts_; }
  const RingSizes& sizes() const { return sizes_; }

  struct Totals {
    std::vector<uint64_t> counts;  // For each event of the plan.
    uint64_t lost = 0;             // Also those that no record told of.
    bool ended_full = false;       // A ring may have had no room for such a record.
  };
  Totals read_totals() const;

 private:
  struct Buffer {
    int cpu;
    Descriptor owner;
    MappedMemory memory;
  };
  struct Opened {
    Descriptor descriptor;
    std::optional<size_t> counts_toward;
    bool from_exec;
  };

  bool map_rings(const std::vector<int>& cpus);
  perf_event_attr attribute_for(size_t layout) const;
  bool open_one(size_t layout, bool tracking, const Scope& scope, const Buffer& buffer, int leader = -1);

  std::vector<PlannedEvent> plan_;
  KernelSupport support_;
  RingSizes sizes_;
  RecordLayouts layouts_;  // One for each planned event, then one for the event that only tracks.
  std::vector<Buffer> buffers_;
  std::unique_ptr<RingDrain> drain_;
  std::vector<Opened> events_;
  std::vector<int> watched_;  // One descriptor for each sampled thread.
  size_t next_watched_ = 0;
  std::vector<pollfd> polled_;
  bool stopped_ = false;
};

}  // namespace stipple
