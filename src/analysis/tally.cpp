#include "analysis/tally.h"

#include <algorithm>
#include <array>
#include <utility>

namespace stipple {

// Each sample costs one cache miss, as a key and its weight lie side by side. Samples wait in a short line while
// their slots are fetched, so that the misses overlap.
struct Tally::Table {
  struct alignas(32) Slot {
    std::pair<uint64_t, uint64_t> key;  // One more than the event, and the stack; the thread and the CPU.
    Weight weight;

    bool is_used() const { return key.first != 0; }
  };

  size_t home_of(const Slot& slot) const {
    return (slot.key.first ^ slot.key.second * kGoldenRatio) * kGoldenRatio >> shift;
  }

  size_t place_of(const Slot& slot) const {
    size_t place = home_of(slot);
    while (slots[place].key != slot.key && slots[place].is_used()) place = (place + 1) & (slots.size() - 1);
    return place;
  }

  void settle(const Slot& sample) {
    if (!sample.is_used()) return;
    const size_t place = place_of(sample);
    slots[place].weight += sample.weight;
    if (slots[place].is_used()) return;
    slots[place].key = sample.key;
    order.push_back(place);
    if (order.size() * 2 <= slots.size()) return;
    const std::vector<Slot> old = std::exchange(slots, std::vector<Slot>(slots.size() * 2));
    --shift;
    for (size_t& used : order) {
      const Slot& slot = old[used];
      slots[used = place_of(slot)] = slot;
    }
  }

  void enter(const Slot& sample) {
    __builtin_prefetch(&slots[home_of(sample)]);
    settle(std::exchange(line[entered++ % line.size()], sample));
  }

  const std::vector<std::vector<TallyRow>>& all_rows() {
    if (entered_at_rows == entered) return rows;
    for (size_t i = 0; i < line.size(); ++i) enter({});
    entered_at_rows = entered;
    rows.clear();
    for (const size_t place : order) {
      const auto& [key, weight] = slots[place];
      rows.resize(std::max<size_t>(rows.size(), key.first >> 32));
      rows[(key.first >> 32) - 1].push_back({static_cast<StackId>(key.first & UINT32_MAX),
                                             static_cast<ThreadId>(key.second >> 32), static_cast<uint32_t>(key.second),
                                             weight});
    }
    return rows;
  }

  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  std::array<Slot, 32> line{};
  std::vector<Slot> slots = std::vector<Slot>(2);
  int shift = 63;
  std::vector<size_t> order;  // Of the slots that are in use, by their first sample.
  size_t entered = 0;
  std::vector<std::vector<TallyRow>> rows;  // Made when they are asked for.
  size_t entered_at_rows = 0;
};

Tally::Tally(bool by_thread, bool by_cpu) : by_thread_(by_thread), by_cpu_(by_cpu), table_(std::make_unique<Table>()) {}
Tally::~Tally() = default;

void Tally::add(const Sample& sample) {
  const uint64_t thread = by_thread_ ? index_of(sample.thread) : 0;
  table_->enter({{(uint64_t{index_of(sample.event)} + 1) << 32 | index_of(sample.stack),
                  thread << 32 | (by_cpu_ ? sample.cpu : kUnknownCpu)},
                 Weight::of(sample)});
}

std::span<const TallyRow> Tally::rows(EventId event) const {
  const auto& rows = table_->all_rows();
  return index_of(event) < rows.size() ? rows[index_of(event)] : std::span<const TallyRow>();
}

void Tally::replay(SampleSink& sink) const {
  for (uint32_t event = 0; event < table_->all_rows().size(); ++event) {
    for (const auto& [stack, thread, cpu, weight] : rows(EventId{event})) {
      sink.add({0, weight.period, weight.samples, stack, thread, EventId{event}, cpu});
    }
  }
}

}  // namespace stipple
