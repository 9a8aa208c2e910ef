#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/code_costs.h"
#include "base/output.h"

namespace stipple {

// Rows of code behind the columns of their costs. Only the columns for which the function has values are there.
class CostListing {
 public:
  // Shares are of `whole`.
  CostListing(const CodeCost& whole, Output& output);

  void print_titles(std::string_view title) const;
  // `text` is printable. On a terminal, a hot row stands out.
  void print(const CodeCost& cost, std::string_view text) const;
  // A row that only explains the others.
  void print_aside(std::string_view text) const;

 private:
  struct Column {
    std::string_view title;
    std::string (*cell)(const CodeCost& cost, const CodeCost& whole);
    size_t width = 0;
  };

  void print_row(std::string row, std::string_view text, std::string_view style) const;

  const CodeCost& whole_;
  Output& output_;
  size_t width_;
  bool coloured_;
  std::vector<Column> columns_;
};

}  // namespace stipple
