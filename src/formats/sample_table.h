// The flat table behind `csv` and `jsonl`. Each row stands alone, so the rows of many machines can be put together.
// Its columns are a promise: new ones go at the end, and none changes its meaning.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "formats/exporter.h"

namespace stipple {

constexpr std::array<std::string_view, 18> kSampleColumns{
    "host", "time",    "elapsed_ns", "pid",      "process", "tid",   "thread", "cpu",     "event",
    "unit", "samples", "period",     "function", "module",  "stack", "cgroup", "service", "labels"};

// How one format spells the table. Commas divide the cells.
struct TableSyntax {
  bool has_header;  // Otherwise each row is a JSON object.
  std::string_view unknown;
  std::string (*text)(std::string_view text);
  // A stack is the `frame` of each name, from the root down, between these. So is a list of labels.
  std::string (*frame)(std::string_view name);
  std::string_view stack_start;
  char stack_separator;
  std::string_view stack_end;
};

// Writes each sample as it comes.
std::unique_ptr<Exporter> make_table_exporter(const TableSyntax& syntax, const Profile& profile,
                                              const ExportOptions& options, Output& output);

}  // namespace stipple
