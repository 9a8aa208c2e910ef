#include "formats/pmclog/time_order.h"

#include <algorithm>

namespace stipple::pmclog {
namespace {

constexpr size_t kStretchSize = 256 * 1024;

}  // namespace

struct TimeOrder::LoadedStretch {
  uint64_t offset = 0;
  std::vector<uint8_t> bytes;
  std::vector<Place> records;  // Those not yet delivered, the earliest last.
};

TimeOrder::Place TimeOrder::place_of(uint64_t offset, Bytes record) const {
  return {by_clock_ ? decode_header(record, layout_).clock : 0, offset, record.size()};
}

void TimeOrder::note(uint64_t offset, Bytes record) {
  const Place place = place_of(offset, record);
  if (stretches_.empty() || stretches_.back().size + place.size > kStretchSize) return stretches_.push_back(place);
  stretches_.back().time = std::min(stretches_.back().time, place.time);
  stretches_.back().size += place.size;
}

TimeOrder::LoadedStretch TimeOrder::load(Input& input, const Place& stretch) const {
  input.seek(stretch.offset);
  const Bytes bytes = input.read(stretch.size);
  LoadedStretch loaded{stretch.offset, {bytes.begin(), bytes.end()}};
  Splitter(layout_.order, layout_.header_size).feed(bytes, [&](uint64_t offset, Bytes record) {
    loaded.records.push_back(place_of(stretch.offset + offset, record));
  });
  std::reverse(loaded.records.begin(), loaded.records.end());
  if (!std::is_sorted(loaded.records.rbegin(), loaded.records.rend())) {
    std::sort(loaded.records.rbegin(), loaded.records.rend());
  }
  return loaded;
}

void TimeOrder::replay(Input& input, const Splitter::Receiver& receive) {
  std::sort(stretches_.begin(), stretches_.end());
  const auto later = [](const LoadedStretch& a, const LoadedStretch& b) { return b.records.back() < a.records.back(); };
  std::vector<LoadedStretch> heap;
  for (auto next = stretches_.begin(); next != stretches_.end() || !heap.empty();) {
    if (heap.empty() || (next != stretches_.end() && *next < heap.front().records.back())) {
      heap.push_back(load(input, *next++));
    } else {
      std::ranges::pop_heap(heap, later);
      LoadedStretch& stretch = heap.back();
      const Place place = stretch.records.back();
      stretch.records.pop_back();
      receive(place.offset, Bytes(stretch.bytes).subspan(place.offset - stretch.offset, place.size));
    }
    if (heap.back().records.empty()) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, later);
    }
  }
}

}  // namespace stipple::pmclog
