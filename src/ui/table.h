#pragma once

#include <string>
#include <vector>

#include "base/output.h"

namespace stipple {

// Columns of text that fit a terminal: numbers are never cut, and the widest text column gives way first.
class Table {
 public:
  struct Column {
    std::string title;
    bool numeric = false;
  };

  explicit Table(std::vector<Column> columns);

  // Control characters in the cells are made printable.
  void add(const std::vector<std::string>& cells);
  void print(Output& output, size_t width) const;

 private:
  std::vector<size_t> fit(size_t width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace stipple
