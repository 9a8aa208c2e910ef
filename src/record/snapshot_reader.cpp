#include "record/snapshot_reader.h"

#include <algorithm>

namespace stipple {

uint64_t SnapshotReader::extent(const StackArea& area, uint64_t stack_pointer) const {
  if (!area.contains(stack_pointer)) return 0;
  // The mapping may be a heap of gigabytes.
  return std::min(area.end - stack_pointer, area.is_own ? UINT64_MAX : reach_.load());
}

std::shared_ptr<const StackSnapshot> SnapshotReader::read(const StoppedThread& thread, const StackArea& area) {
  const uint64_t start = thread.registers().stack_pointer;
  const size_t room = extent(area, start);
  StackSnapshot snapshot{thread.registers(), std::make_unique_for_overwrite<uint8_t[]>(room), room};
  snapshot.size = thread.read_memory(start, {snapshot.memory.get(), room});
  snapshot.reaches_top = snapshot.size < room || start + room == area.end;
  held_ += room;
  return {new StackSnapshot(std::move(snapshot)), [this](const StackSnapshot* done) {
            held_ -= done->room;
            delete done;
          }};
}

void SnapshotReader::deliver(RawSample sample, const StackSnapshot& snapshot, RawSink& sink) {
  const UserState user{.word_size = snapshot.registers.word_size,
                       .register_mask = kUserRegisters,
                       .registers = snapshot.registers.values,
                       .stack = {snapshot.memory.get(), snapshot.size},
                       .stack_filled_window = !snapshot.reaches_top};
  sample.ip = RuntimeAddress(snapshot.registers.pc);
  sample.interrupt = {};
  sample.in_kernel = sample.kernel_chain_cut = sample.user_chain_cut = false;
  sample.kernel_chain = sample.user_chain = {};
  sample.payload = {};
  sample.user = &user;
  if (deliver_is_cut(sample, sink) && !snapshot.reaches_top) reach_beyond(snapshot.size);
}

bool SnapshotReader::deliver_is_cut(const RawSample& sample, RawSink& sink) const {
  const uint64_t before = quality_[Counter::kCutWindow];
  sink.on_sample(sample);
  return quality_[Counter::kCutWindow] != before;
}

void SnapshotReader::reach_beyond(uint64_t size) { reach_ = std::clamp(8 * size, reach_.load(), kMostHeld); }

}  // namespace stipple
