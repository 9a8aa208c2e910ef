// A recorder empties each CPU's buffer in turn, so its file is in time order only within each piece. This holds
// records back until none that is older can still come, and so needs memory for two passes over the buffers.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/bytes.h"

namespace stipple::perf_data {

struct TimedItem {
  uint64_t time = 0;
  uint64_t offset = 0;  // In its file.
  Bytes bytes;
  uint32_t stream = 0;  // Which file of a directory it is from.
  // Unless this is kRecord, the bytes are a block of samples that this CPU's hardware wrote.
  uint32_t trace_cpu = kRecord;

  static constexpr uint32_t kRecord = UINT32_MAX - 1;
};

class TimeOrder {
 public:
  // Once more than `capacity` bytes wait, the older half of them goes on without waiting for the end of a round.
  TimeOrder(uint64_t capacity, std::function<void(const TimedItem&)> deliver)
      : capacity_(capacity), deliver_(std::move(deliver)) {}

  // Copies the item's bytes. Items of equal time keep their order.
  void add(const TimedItem& item);
  // The recorder has emptied all buffers once more. What it read in the round before can no longer be overtaken.
  void finish_round();
  void finish() { release(UINT64_MAX); }

 private:
  struct Entry {
    TimedItem item;
    size_t chunk;
  };
  struct Chunk {
    std::vector<uint8_t> bytes;
    size_t entries = 0;
  };

  void sort();
  void release(uint64_t until);
  void start_chunk(size_t size);

  uint64_t capacity_;
  std::function<void(const TimedItem&)> deliver_;
  std::vector<Entry> entries_;
  std::vector<Entry> merged_;
  std::vector<Chunk> chunks_;
  size_t chunk_ = 0;  // The one that is being filled.
  std::vector<size_t> free_chunks_;
  uint64_t held_ = 0;
  uint64_t latest_ = 0;
  uint64_t latest_of_last_round_ = 0;
};

}  // namespace stipple::perf_data
