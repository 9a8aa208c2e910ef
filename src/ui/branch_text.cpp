// Branches, and the aborts of transactions.
#include <algorithm>

#include "base/text.h"
#include "ui/event_words.h"
#include "ui/hardware_text.h"

namespace stipple {
namespace {

std::string end_text(const TextPage& text, const BranchEnd& end) {
  return end.frame ? text.code_text(*end.frame) : fmt::format("{:#x}", end.address);
}

std::string targets_text(const TextPage& text, const BranchRow& row) {
  if (row.targets.empty()) return "-";
  const std::string first = end_text(text, row.targets.front().first);
  return row.targets.size() == 1 ? first : fmt::format("{} and {}", first, count_of(row.targets.size() - 1, "other"));
}

void print_branch_rows(const HardwarePage& page, const TextPage& text, const BranchCounts& all,
                       const std::vector<BranchRow>& rows) {
  Table table({{"Share", true},
               {"Seen", true},
               {"Taken", true},
               {"Mispredicted", true},
               {"Rate", true},
               {"Line"},
               {"From"},
               {"To"}});
  for (const BranchRow& row : first_rows(rows, page.limit)) {
    const BranchCounts& counts = row.counts;
    table.add({share_text(counts.seen, all.seen), count_text(counts.seen), count_text(counts.taken),
               count_text(counts.mispredicted), share_text(counts.mispredicted, counts.judged),
               row.from.frame ? text.line_text(*row.from.frame) : "-", end_text(text, row.from),
               targets_text(text, row)});
  }
  text.table(table, rows.size(), page.limit);
}

void print_abort_rows(const HardwarePage& page, const TextPage& text, const AbortRow& all,
                      const std::vector<AbortRow>& rows, bool by_function) {
  std::vector<Table::Column> columns{{"Share", true},     {"Samples", true},     {"Elided", true},
                                     {"Retryable", true}, {"Mean cycles", true}, {"Cause"}};
  if (by_function) columns.push_back({"Function"});
  Table table(columns);
  for (const AbortRow& row : first_rows(rows, page.limit)) {
    std::vector<std::string> cells{share_text(row.weight.period, all.weight.period),
                                   count_text(row.weight.samples),
                                   count_text(row.elisions),
                                   count_text(row.retryable),
                                   mean_text(row.cycles, row.timed),
                                   std::string(name_of(row.cause))};
    if (row.cause == AbortCause::kExplicit) cells.back() += fmt::format(" {:#x}", row.code);
    if (by_function) cells.push_back(row.function ? page.summary.profile[*row.function].name : "-");
    table.add(cells);
  }
  text.table(table, rows.size(), page.limit);
}

}  // namespace

void print_branches(const HardwarePage& page, std::span<const BranchSection> sections) {
  const TextPage text(page);
  for (const BranchSection& section : sections) {
    const BranchCounts& all = section.all;
    text.paragraph(fmt::format(
        "Branches in {}: {} seen, {} taken, {}", samples_of(section.samples, page.summary.profile[section.event]),
        with_commas(all.seen), with_commas(all.taken),
        all.judged == 0 ? "predictions not recorded" : with_commas(all.mispredicted) + " mispredicted"));
    print_branch_rows(page, text, all, section.rows);
    if (all.mispredicted == 0) continue;
    std::vector<BranchRow> worst = section.rows;
    std::erase_if(worst, [](const BranchRow& row) { return row.counts.mispredicted == 0; });
    std::ranges::stable_sort(worst, std::greater(), [](const BranchRow& row) { return row.counts.mispredicted; });
    text.paragraph("The most mispredicted");
    print_branch_rows(page, text, all, worst);
  }
  text.verdict();
}

void print_aborts(const HardwarePage& page, std::span<const AbortSection> sections) {
  const TextPage text(page);
  for (const AbortSection& section : sections) {
    text.paragraph(fmt::format("{} sampled by {}", count_of(section.all.weight.samples, "abort"),
                               page.summary.profile[section.event].name));
    print_abort_rows(page, text, section.all, section.by_cause, false);
    text.paragraph("By function");
    print_abort_rows(page, text, section.all, section.by_function, true);
  }
  text.verdict();
}

}  // namespace stipple
