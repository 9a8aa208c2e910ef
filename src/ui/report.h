// What `report` and `info` show, as text or as JSON.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/flat_view.h"
#include "analysis/totals.h"
#include "analysis/tree_view.h"
#include "base/output.h"

namespace stipple {

// A profile that has been read.
struct Summary {
  const Profile& profile;
  const Totals& totals;  // Before any filter.
  std::string_view format;
};

// One event's view. Only one of the two lists is filled.
struct ReportSection {
  EventId event{};
  Weight matched;  // The samples that passed the filters. Shares are shares of these.
  std::vector<FlatRow> flat;
  std::vector<TreeRow> tree;
  size_t hidden_rows = 0;
};

struct Report {
  std::vector<Key> keys;  // Empty for a tree.
  std::string_view view;  // "flat", "top-down", "bottom-up", "callers" or "callees".
  std::vector<ReportSection> sections;
};

inline double percent(Weight part, Weight whole) {
  return whole.period == 0 ? 0 : 100 * static_cast<double>(part.period) / static_cast<double>(whole.period);
}

// As "2,000 samples of cpu-clock at 999 Hz (2.002 s)".
std::string describe_event(const Event& event, Weight weight);
// A line of titles, and a line for each row.
void print_rows(const Profile& profile, std::span<const Key> keys, const ReportSection& section, Output& output,
                size_t width);
void print_report(const Summary& summary, const Report& report, Output& output);
void print_info(const Summary& summary, Output& output);
void print_report_json(const Summary& summary, const Report& report, Output& output);
void print_info_json(const Summary& summary, Output& output);

}  // namespace stipple
