#include "probes/aggregation.h"

#include <cmath>

namespace stipple::probes {

uint64_t Aggregation::cell_size() const {
  return sizeof(Cells::value_type) + kEntryOverhead + sizeof(int64_t) * shape_.histogram.size();
}

void Aggregation::add(const Key& key, int64_t value, int64_t increment, uint64_t times) {
  auto found = cells_.find(key);
  if (found == cells_.end()) {
    if (!budget_.take(cell_size(), times)) return;
    found = cells_.try_emplace(key).first;
  }
  update(found->second, value, increment, times);
  if (!backup_) return;
  if (const auto saved = backup_->cells.find(key); saved != backup_->cells.end()) {
    update(saved->second, value, increment, times);
  }
}

void Aggregation::update(Cell& cell, int64_t value, int64_t increment, uint64_t times) const {
  const bool is_first = cell.count == 0;
  cell.count += times;
  switch (*shape_.function) {
    case Call::kCount:
      return;
    case Call::kSum:
    case Call::kAverage:
      cell.total += static_cast<__int128>(value) * times;
      return;
    case Call::kMin:
    case Call::kMax:
      if (is_first || (value < cell.total) == (shape_.function == Call::kMin)) cell.total = value;
      return;
    case Call::kDeviation: {
      // Welford's method on the distance from the first value, so that values as large as timestamps lose nothing.
      if (is_first) cell.total = value;
      const auto shifted = static_cast<long double>(value - cell.total);
      const long double distance = shifted - cell.mean;
      cell.mean += distance * (static_cast<long double>(times) / cell.count);
      cell.squared_deviations += distance * (shifted - cell.mean) * times;
      return;
    }
    default:
      cell.buckets.resize(shape_.histogram.size());
      int64_t& bucket = cell.buckets[shape_.histogram.bucket_of(value)];
      bucket = static_cast<int64_t>(bucket + increment * times);
  }
}

void Aggregation::clear() {
  for (auto& [key, cell] : cells_) {
    if (cell.count == 0) continue;
    if (backup_) backup_->cells.try_emplace(key, std::move(cell));
    cell = {};
  }
}

void Aggregation::erase(const Key& key) {
  Cells::node_type erased = cells_.extract(key);
  if (erased) budget_.give_back(cell_size());
  if (backup_) backup_->cells.insert(std::move(erased));
}

void Aggregation::begin_actions() {
  if (!backup_) backup_ = Backup{divisor, printed};
}

void Aggregation::end_actions(bool undo) {
  if (undo && backup_) {
    divisor = backup_->divisor;
    printed = backup_->printed;
    for (auto& [key, cell] : backup_->cells) {
      if (cells_.insert_or_assign(key, std::move(cell)).second) budget_.take_anyway(cell_size());
    }
  }
  backup_.reset();
}

const Aggregation::Cell& Aggregation::operator[](const Key& key) const {
  static const Cell kEmpty;
  const auto found = cells_.find(key);
  return found == cells_.end() ? kEmpty : found->second;
}

int64_t Aggregation::value_of(const Cell& cell) const {
  if (cell.count == 0) return 0;
  switch (*shape_.function) {
    case Call::kCount:
      return static_cast<int64_t>(cell.count);
    case Call::kAverage:
      return static_cast<int64_t>(cell.total / cell.count);
    case Call::kDeviation:
      // The nudge keeps a whole result from being rounded down to the one below.
      return static_cast<int64_t>(std::fminl(std::sqrt(cell.squared_deviations / cell.count) + 1e-9L, INT64_MAX));
    default:
      return static_cast<int64_t>(cell.total);
  }
}

long double Aggregation::rank_of(const Cell& cell) const {
  return shape_.histogram.size() != 0 ? shape_.histogram.weight(cell.buckets) : value_of(cell);
}

}  // namespace stipple::probes
