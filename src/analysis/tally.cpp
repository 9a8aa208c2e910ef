#include "analysis/tally.h"

#include <absl/container/flat_hash_map.h>

namespace stipple {

struct Tally::Index {
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint32_t> row_numbers;
};

Tally::Tally(bool by_thread, bool by_cpu) : by_thread_(by_thread), by_cpu_(by_cpu), index_(std::make_unique<Index>()) {}
Tally::~Tally() = default;

void Tally::add(const Sample& sample) {
  if (index_of(sample.event) >= rows_.size()) rows_.resize(index_of(sample.event) + 1);
  std::vector<TallyRow>& rows = rows_[index_of(sample.event)];
  const TallyRow row{sample.stack, by_thread_ ? sample.thread : ThreadId{}, by_cpu_ ? sample.cpu : kUnknownCpu};
  const auto [entry, is_new] = index_->row_numbers.try_emplace(
      {uint64_t{index_of(sample.event)} << 32 | index_of(row.stack), uint64_t{index_of(row.thread)} << 32 | row.cpu},
      rows.size());
  if (is_new) rows.push_back(row);
  rows[entry->second].weight += Weight::of(sample);
}

std::span<const TallyRow> Tally::rows(EventId event) const {
  return index_of(event) < rows_.size() ? rows_[index_of(event)] : std::span<const TallyRow>();
}

}  // namespace stipple
