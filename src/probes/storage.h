// What a running script keeps: strings, variables and the room for them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "probes/program.h"

namespace stipple::probes {

// The keys of an array or aggregation, then zeros. The last place tells the threads of a thread-local apart.
using Key = std::array<int64_t, kMostKeys + 1>;
struct KeyHash {
  size_t operator()(const Key& key) const noexcept {
    uint64_t hash = 0;
    for (const int64_t part : key) hash = (hash ^ (hash >> 29) ^ part) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
  }
};
// What a hash table spends on an entry besides the entry.
constexpr uint64_t kEntryOverhead = 32;

// A limit on memory, and how much did not fit under it.
class Budget {
 public:
  explicit Budget(uint64_t bytes) : limit_(bytes) {}

  // If there is no room, it counts `drops`.
  bool take(uint64_t bytes, uint64_t drops = 1) {
    const bool fits = used_ + bytes <= limit_;
    used_ += fits ? bytes : 0;
    drops_ += fits ? 0 : drops;
    return fits;
  }
  void take_anyway(uint64_t bytes) { used_ += bytes; }
  void give_back(uint64_t bytes) { used_ -= bytes; }
  uint64_t drops() const { return drops_; }

 private:
  uint64_t limit_;
  uint64_t used_ = 0;
  uint64_t drops_ = 0;
};

// A lasting string has a number from 0 up, and equal ones have the same. One that a function makes has a number below
// 0, and is gone after its firing unless it is kept.
class Strings {
 public:
  explicit Strings(const Program& program);

  std::string_view operator[](int64_t number) const { return number >= 0 ? lasting_[number] : passing_[~number]; }
  // For names out of the profile, of which there are only so many.
  int64_t intern(std::string_view text);
  // Cuts `text` to the option strsize.
  int64_t make(std::string_view text);
  // The lasting number for any string, if there is room for it.
  std::optional<int64_t> keep(int64_t number, Budget& budget, uint64_t drops = 1);
  void end_firing() { passing_used_ = 0; }

 private:
  size_t longest_;
  std::deque<std::string> lasting_;
  std::unordered_map<std::string_view, int64_t> numbers_;
  std::deque<std::string> passing_;
  size_t passing_used_ = 0;
};

// What was never set is 0, and setting an element or a thread-local to 0 frees it.
class Variables {
 public:
  explicit Variables(const Program& program);

  int64_t load(size_t variable, const Key& key) const;
  void store(size_t variable, const Key& key, int64_t value);
  void end_firing() {
    for (const size_t variable : clause_locals_) scalars_[variable] = 0;
  }
  Budget& budget() { return budget_; }

 private:
  bool is_scalar(size_t variable) const;

  const Program& program_;
  Budget budget_;
  std::vector<int64_t> scalars_;
  std::vector<std::unordered_map<Key, int64_t, KeyHash>> tables_;
  std::vector<size_t> clause_locals_;
};

}  // namespace stipple::probes
