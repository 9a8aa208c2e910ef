#include "formats/perf_data/time_order.h"

#include <algorithm>
#include <utility>

namespace stipple::perf_data {
namespace {

constexpr size_t kChunkSize = 256 << 10;

}  // namespace

void TimeOrder::start_chunk(size_t size) {
  if (!chunks_.empty() && chunks_[chunk_].entries == 0) free_chunks_.push_back(chunk_);
  if (free_chunks_.empty()) {
    free_chunks_.push_back(chunks_.size());
    chunks_.emplace_back();
  }
  chunk_ = free_chunks_.back();
  free_chunks_.pop_back();
  chunks_[chunk_].bytes.clear();
  chunks_[chunk_].bytes.reserve(std::max(size, kChunkSize));
}

void TimeOrder::add(const TimedItem& item) {
  const size_t size = item.bytes.size();
  if (chunks_.empty() || chunks_[chunk_].bytes.size() + size > chunks_[chunk_].bytes.capacity()) start_chunk(size);
  Chunk& chunk = chunks_[chunk_];
  chunk.bytes.insert(chunk.bytes.end(), item.bytes.begin(), item.bytes.end());
  ++chunk.entries;
  entries_.push_back({item, chunk_});
  entries_.back().item.bytes = Bytes(chunk.bytes).last(size);
  latest_ = std::max(latest_, item.time);
  held_ += size + sizeof(Entry);
  if (held_ <= capacity_) return;
  sort();
  release(entries_[entries_.size() / 2].item.time);
}

void TimeOrder::finish_round() { release(std::exchange(latest_of_last_round_, latest_)); }

// The entries are a few long runs, so neighbouring runs are merged until there is one.
void TimeOrder::sort() {
  const auto earlier = [](const Entry& a, const Entry& b) { return a.item.time < b.item.time; };
  while (!std::ranges::is_sorted(entries_, earlier)) {
    merged_.clear();
    for (auto first = entries_.begin(); first != entries_.end();) {
      const auto second = std::is_sorted_until(first, entries_.end(), earlier);
      const auto end = std::is_sorted_until(second, entries_.end(), earlier);
      std::merge(first, second, second, end, std::back_inserter(merged_), earlier);
      first = end;
    }
    entries_.swap(merged_);
  }
}

void TimeOrder::release(uint64_t until) {
  sort();
  auto entry = entries_.begin();
  for (; entry != entries_.end() && entry->item.time <= until; ++entry) {
    deliver_(entry->item);
    held_ -= entry->item.bytes.size() + sizeof(Entry);
    if (--chunks_[entry->chunk].entries == 0 && entry->chunk != chunk_) free_chunks_.push_back(entry->chunk);
  }
  entries_.erase(entries_.begin(), entry);
}

}  // namespace stipple::perf_data
