#include "ui/cost_listing.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "ui/report.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

constexpr double kHotPercent = 5;
constexpr double kWarmPercent = 0.5;
// Select Graphic Rendition parameters.
constexpr std::string_view kHot = "1;31";
constexpr std::string_view kWarm = "33";
constexpr std::string_view kAside = "36";
constexpr std::string_view kTitle = "1";

bool wants_colour(int descriptor) {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(descriptor) == 1 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

template <Weight CodeCost::*weight>
std::string share_cell(const CodeCost& cost, const CodeCost& whole) {
  return (cost.*weight).samples == 0 ? "" : fmt::format("{:.2f}%", percent(cost.*weight, whole.*weight));
}

std::string samples_cell(const CodeCost& cost, const CodeCost& /*whole*/) {
  return cost.self.samples == 0 ? "" : with_commas(cost.self.samples);
}

template <MeanValue CodeCost::*mean>
std::string cycles_cell(const CodeCost& cost, const CodeCost& /*whole*/) {
  return (cost.*mean).samples == 0 ? "" : fmt::format("{:.0f}", (cost.*mean).value());
}

template <MeanValue CodeCost::*mean>
std::string misses_cell(const CodeCost& cost, const CodeCost& /*whole*/) {
  return (cost.*mean).samples == 0 ? "" : fmt::format("{:.1f}%", 100 * (cost.*mean).value());
}

}  // namespace

CostListing::CostListing(const CodeCost& whole, Output& output)
    : whole_(whole),
      output_(output),
      width_(terminal_width(output.descriptor())),
      coloured_(wants_colour(output.descriptor())) {
  columns_ = {{"Self", share_cell<&CodeCost::self>},
              {"Total", share_cell<&CodeCost::total>},
              {"Samples", samples_cell},
              {"Latency", cycles_cell<&CodeCost::load_latency>},
              {"Op cycles", cycles_cell<&CodeCost::instruction_latency>},
              {"L1 miss", misses_cell<&CodeCost::cache_misses>},
              {"TLB miss", misses_cell<&CodeCost::tlb_misses>}};
  if (whole.total == whole.self) columns_.erase(columns_.begin() + 1);
  std::erase_if(columns_, [&](const Column& column) { return column.cell(whole, whole).empty(); });
  for (Column& column : columns_) column.width = std::max(column.title.size(), column.cell(whole, whole).size());
}

void CostListing::print_row(std::string row, std::string_view text, std::string_view style) const {
  row += text;
  row = shorten(row.erase(row.find_last_not_of(' ') + 1), width_);
  coloured_ && !style.empty() ? output_.print("\x1b[{}m{}\x1b[m\n", style, row) : output_.print("{}\n", row);
}

void CostListing::print_titles(std::string_view title) const {
  std::string row;
  for (const Column& column : columns_) row += fmt::format("{:>{}}  ", column.title, column.width);
  print_row(row, title, kTitle);
}

void CostListing::print(const CodeCost& cost, std::string_view text) const {
  std::string row;
  for (const Column& column : columns_) row += fmt::format("{:>{}}  ", column.cell(cost, whole_), column.width);
  const double share = percent(cost.total, whole_.total);
  print_row(row, text, share >= kHotPercent ? kHot : share >= kWarmPercent ? kWarm : "");
}

void CostListing::print_aside(std::string_view text) const {
  std::string row;
  for (const Column& column : columns_) row.append(column.width + 2, ' ');
  print_row(row, text, kAside);
}

}  // namespace stipple
