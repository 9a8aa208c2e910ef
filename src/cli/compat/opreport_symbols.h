// What opreport lists: the samples of each symbol of each image of each program, with their addresses and calls.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/compat/oprofile_input.h"

namespace stipple::compat {

// One number for each column. A missing one is 0.
class ColumnCounts {
 public:
  uint64_t operator[](size_t column) const { return column < values_.size() ? values_[column] : 0; }
  void add(size_t column, uint64_t count);
  ColumnCounts& operator+=(const ColumnCounts& other);
  bool empty() const { return values_.empty(); }
  // By the first column, then the second.
  bool operator<(const ColumnCounts& other) const { return values_ < other.values_; }
  // Whether it is at least `percent` of `whole` in some column.
  bool reaches(double percent, const ColumnCounts& whole) const;

 private:
  std::vector<uint64_t> values_;
};

struct SourcePoint {
  uint64_t address = 0;
  std::string file;  // Empty if unknown or not asked for.
  uint32_t line = 0;
};

struct SymbolCounts {
  struct Detail {
    SourcePoint point;
    ColumnCounts counts;
  };

  std::string_view program;
  std::string_view image;
  std::string name;  // All code of an image that has no symbol goes by the image's path.
  SourcePoint start;
  ColumnCounts counts;
  std::map<FileOffset, Detail> details;
  // By index in SymbolList::symbols.
  std::map<size_t, ColumnCounts> callers;
  std::map<size_t, ColumnCounts> callees;
};

struct OpreportOptions {
  bool symbols = false;
  bool details = false;
  bool calls = false;
  bool lines = false;
  bool accumulated = false;
  bool addresses = false;
  bool reversed = false;
  bool long_names = false;
  bool no_header = false;
  bool global_percent = false;
  bool xml = false;
  std::vector<std::string> sort_keys;
};

struct SymbolList {
  // `input` has been read, and outlives the list. Throws UsageError for an unknown sort key.
  SymbolList(const OprofileInput& input, const OpreportOptions& options);

  std::vector<SymbolCounts> symbols;
  std::vector<size_t> shown;  // Those that pass the filters and the threshold, in order.
  ColumnCounts total;
};

}  // namespace stipple::compat
