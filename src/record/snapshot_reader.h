// Copies the stacks of stopped threads, and makes samples of them.
//
// What always holds: such a sample's registers and its whole stack are from one stop.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "capture/ring_sizes.h"
#include "capture/stack_area.h"
#include "capture/stopped_thread.h"
#include "model/quality.h"
#include "model/raw_events.h"

namespace stipple {

struct StackSnapshot {
  ThreadRegisters registers;
  std::unique_ptr<uint8_t[]> memory;
  size_t room = 0;
  size_t size = 0;
  bool reaches_top = false;
};

// The stopping thread reads, and the resolving thread delivers. It must outlive its snapshots.
class SnapshotReader {
 public:
  // `quality` is the one that the resolver counts in.
  explicit SnapshotReader(const Quality& quality) : quality_(quality) {}

  // How many bytes a stop would read.
  uint64_t extent(const StackArea& area, uint64_t stack_pointer) const;
  std::shared_ptr<const StackSnapshot> read(const StoppedThread& thread, const StackArea& area);
  // The copies that wait to be resolved are worth waking the other thread for.
  bool has_backlog() const { return held_ >= kBacklog; }
  // No more should be made for now.
  bool is_full() const { return held_ >= kMostHeld; }

  // Gives `sink` a sample with the thread, time and weight of `sample`, and all else from `snapshot`.
  void deliver(RawSample sample, const StackSnapshot& snapshot, RawSink& sink);
  // Gives `sink` the sample as it is. Returns whether its stack went on beyond its copy.
  bool deliver_is_cut(const RawSample& sample, RawSink& sink) const;
  // `size` bytes were too few for a stack whose top is not known.
  void reach_beyond(uint64_t size);

 private:
  static constexpr uint64_t kBacklog = 4 << 20;
  static constexpr uint64_t kMostHeld = 256 << 20;

  const Quality& quality_;
  std::atomic<uint64_t> held_ = 0;
  std::atomic<uint64_t> reach_ = kFullWindow;
};

}  // namespace stipple
