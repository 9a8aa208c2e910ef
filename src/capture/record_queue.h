// Hands records from the thread that drains the rings to the thread that resolves them, so that slow work there, such
// as reading a binary from a cold disk, costs memory for a moment and no samples.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "capture/record_layout.h"

namespace stipple {

// Whole records, back to back.
struct RecordBatch {
  static constexpr size_t kCapacity = 512 << 10;

  std::unique_ptr<uint8_t[]> memory;
  size_t size = 0;

  Bytes bytes() const { return {memory.get(), size}; }
  // Calls visit(record, the next one or nothing).
  template <class Visit>
  void for_each(Visit visit) const {
    ByteReader records(bytes(), std::endian::native);
    const auto take = [&] {
      ByteReader header = records;
      return records.empty() ? Bytes() : records.bytes(RecordHeader::read(header).size);
    };
    for (Bytes next = take(); !next.empty();) {
      const Bytes record = std::exchange(next, take());
      visit(record, next);
    }
  }
};

class RecordQueue {
 public:
  // For the draining thread, which never waits here, except in close().
  // Room for a record of `size` bytes; null if the other thread is so far behind that the queue is full.
  uint8_t* reserve(size_t size);
  void commit(size_t size) { filling_.back().size += size; }
  // About how many bytes wait to be handed over.
  size_t held() const { return filling_.size() * RecordBatch::kCapacity; }
  // Passes on what was committed, and wakes the other thread even if that is nothing.
  void hand_over();
  // Waits until the queue has room again.
  void wait_for_room();
  void close();

  // For the resolving thread. Gives back `batches`, waits for a hand-over and refills them. False once closed and
  // empty.
  bool exchange(std::vector<RecordBatch>& batches);

 private:
  static constexpr size_t kMostBatches = 512;

  void hand_over_locked();

  // The draining thread's own.
  std::vector<RecordBatch> filling_;
  std::vector<RecordBatch> spare_;
  size_t batch_count_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<RecordBatch> ready_;
  std::vector<RecordBatch> returned_;
  bool handed_over_ = false;
  bool closed_ = false;
};

}  // namespace stipple
