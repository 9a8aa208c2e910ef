#include "ui/table.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestText = 4;

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_[0].push_back(column.title);
}

void Table::add(const std::vector<std::string>& cells) {
  auto& row = rows_.emplace_back();
  for (const std::string& cell : cells) row.push_back(printable(cell));
}

std::vector<size_t> Table::fit(size_t width) const {
  std::vector<size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  // The last column holds the names that matter most, so it may be three times as wide as another.
  const auto claim = [&](size_t i) {
    return columns_[i].numeric || widths[i] <= kNarrowestText ? 0 : widths[i] * (i + 1 == widths.size() ? 1 : 3);
  };
  for (size_t used = std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1)); used > width; --used) {
    size_t widest = 0;
    for (size_t i = 1; i < widths.size(); ++i) widest = claim(i) > claim(widest) ? i : widest;
    if (claim(widest) == 0) break;
    --widths[widest];
  }
  return widths;
}

void Table::print(Output& output, size_t width) const {
  const std::vector<size_t> widths = fit(width);
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = shorten(row[i], widths[i]);
      const size_t padding = widths[i] - display_width(cell);
      if (columns_[i].numeric) line.append(padding, ' ');
      line += cell;
      if (i + 1 < row.size()) line.append((columns_[i].numeric ? 0 : padding) + kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    output.print("{}\n", shorten(line, width));
  }
}

}  // namespace stipple
