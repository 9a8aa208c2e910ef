#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "probes/program.h"
#include "probes/storage.h"

namespace stipple::probes {

// The values that an aggregation has gathered, by key.
class Aggregation {
 public:
  struct Cell {
    __int128 total = 0;  // Or the least, the greatest or the first value.
    long double mean = 0;
    long double squared_deviations = 0;
    uint64_t count = 0;
    std::vector<int64_t> buckets;
  };
  using Cells = std::unordered_map<Key, Cell, KeyHash>;

  Aggregation(const AggregationShape& shape, Budget& budget) : shape_(shape), budget_(budget) {}

  // Adds `value` as if `times` firings had. A quantizer's bucket grows by `increment` for each.
  void add(const Key& key, int64_t value, int64_t increment, uint64_t times);
  // Keeps the keys.
  void clear();
  void erase(const Key& key);

  // From here to end_actions(), all changes but those of add() can be undone.
  void begin_actions();
  void end_actions(bool undo);

  const AggregationShape& shape() const { return shape_; }
  const Cells& cells() const { return cells_; }
  // An empty cell for a key that it lacks.
  const Cell& operator[](const Key& key) const;
  // Unless it is a histogram.
  int64_t value_of(const Cell& cell) const;
  // What the cells are sorted by.
  long double rank_of(const Cell& cell) const;

  int64_t divisor = 1;  // From normalize().
  bool printed = false;

 private:
  // How it would be without the actions.
  struct Backup {
    int64_t divisor;
    bool printed;
    Cells cells;  // Only those that an action has changed.
  };

  uint64_t cell_size() const;
  void update(Cell& cell, int64_t value, int64_t increment, uint64_t times) const;

  const AggregationShape& shape_;
  Budget& budget_;
  Cells cells_;
  std::optional<Backup> backup_;
};

}  // namespace stipple::probes
