#include "capture/ring_drain.h"

#include <sched.h>

#include <array>
#include <cstring>
#include <utility>

#include "base/clock.h"
#include "capture/cpu_listener.h"
#include "capture/ring_merge.h"

namespace stipple {
namespace {

// The kernel takes a record's time a moment before it writes the record.
constexpr uint64_t kLongestWrite = kMillisecond;
// Rings get their room back after so many records.
constexpr size_t kRecordsAtOnce = 128;
constexpr size_t kRingsForHelper = 32;
constexpr uint64_t kStretch = 50 * kMillisecond;

// A record of Stipple's own. With PERF_RECORD_LOST for a type, it tells of a gap and counts no sample.
struct Mark {
  perf_event_header header;
  std::array<uint64_t, 2> words;
};

void add_mark(RecordQueue& queue, uint32_t type, uint64_t word) {
  const Mark mark{{type, 0, sizeof(Mark)}, {word}};
  uint8_t* room = queue.reserve(sizeof mark);
  if (room == nullptr) return;
  std::memcpy(room, &mark, sizeof mark);
  queue.commit(sizeof mark);
}

size_t usable_cpus() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

}  // namespace

RingDrain::RingDrain(std::vector<Ring> rings, const RecordLayouts& layouts)
    : rings_(std::move(rings)), layouts_(layouts) {}

void RingDrain::filter_duplicates() {
  if (!duplicates_) duplicates_.emplace();
}

Drained RingDrain::drain(RecordQueue& queue, bool writers_stopped) {
  Drained drained;
  const uint64_t start = now();
  size_t taken = 0;
  merge_rings(rings_, writers_stopped, [&](const Ring& ring) {
    if (++taken % kRecordsAtOnce == 0) release();
    uint8_t* room = queue.reserve(ring.header().size + sizeof(Mark));
    drained.queue_full = room == nullptr;
    if (room != nullptr) take(ring, room, queue, drained);
    return room != nullptr;
  });
  release();
  if (!drained.queue_full && !writers_stopped) add_mark(queue, kProgressRecord, start - kLongestWrite);
  for (RingWatcher* watcher : watchers_) watcher->on_drained(start);
  adjust_crew(start);
  return drained;
}

void RingDrain::take(const Ring& ring, uint8_t* room, RecordQueue& queue, Drained& drained) {
  const Ring::Copy copy = ring.copy(layouts_, room, tops_, crew_);
  const Bytes record(room, copy.size);
  for (RingWatcher* watcher : watchers_) watcher->on_record(record);
  if (!duplicates_ || duplicates_->keep(record, layouts_)) {
    queue.commit(copy.size);
  } else {
    crew_.finish();  // The next record gets the same room.
  }
  if (copy.stack_end != 0) drained.urgent |= haste_.ends_at_new_page(copy.stack_end);
  if (ring.header().type == PERF_RECORD_MMAP2) drained.urgent |= haste_.maps_new_code(record, ring.time());
  if (ring.ends_at_overflow()) add_mark(queue, PERF_RECORD_LOST, 0);
}

void RingDrain::release() {
  crew_.finish();
  for (Ring& ring : rings_) ring.release();
}

// A helper joins after each stretch in which the draining thread was busy for most of the time.
void RingDrain::adjust_crew(uint64_t time) {
  if (crew_.helpers() >= rings_.size() / kRingsForHelper || time - stretch_start_ < kStretch) return;
  const uint64_t cpu_time = now(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t busy = cpu_time - std::exchange(stretch_cpu_time_, cpu_time);
  const uint64_t length = time - std::exchange(stretch_start_, time);
  // It needs a CPU of its own, beside those of the draining and the resolving thread.
  if (busy > length / 3 * 2 && crew_.helpers() + 3 <= usable_cpus()) crew_.add_helper();
}

}  // namespace stipple
