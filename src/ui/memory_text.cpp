#include <algorithm>

#include "base/text.h"
#include "ui/event_words.h"
#include "ui/hardware_text.h"

namespace stipple {
namespace {

constexpr uint64_t kLongestBar = 40;

// A row's cells with their columns, so that the two cannot fall out of step.
struct Cells {
  std::vector<Table::Column> columns;
  std::vector<std::string> texts;

  void add(const char* title, bool numeric, std::string_view text) {
    columns.push_back({title, numeric});
    texts.emplace_back(text.empty() ? "-" : text);
  }
};

void add_place(const Profile& profile, std::span<const MemoryKey> keys, const MemoryPlace& place, Cells& cells) {
  using enum MemoryKey;
  const auto has = [&](MemoryKey key) { return std::ranges::count(keys, key) != 0; };
  if (has(kAccess)) cells.add("Access", false, name_of(place.access));
  if (has(kLevel)) cells.add("Level", false, name_of(place.level));
  if (has(kTlb)) cells.add("TLB", false, name_of(place.tlb));
  if (has(kSnoop)) cells.add("Snoop", false, name_of(place.snoop));
  if (has(kThread)) {
    cells.add("TID", true, std::to_string(profile[*place.thread].tid));
    cells.add("Thread", false, profile[*place.thread].name);
  }
  if (has(kPage)) {
    cells.add("PID", true, place.page_owner == kUnknownId ? "" : std::to_string(place.page_owner));
    cells.add("Page", true, place.page ? fmt::format("{:#x}", *place.page) : "");
  }
  if (has(kRegion) || has(kSymbol)) cells.add("Region", false, file_name(place.region));
  if (has(kSymbol)) cells.add("Symbol", false, place.symbol);
  if (has(kLine)) cells.add("Line", false, line_text(place.file, place.line));
  if (has(kFunction)) cells.add("Module", false, place.function ? profile[profile[*place.function].module].name() : "");
  if (has(kFunction) || has(kLine)) cells.add("Function", false, place.function ? profile[*place.function].name : "");
}

void print_table(const HardwarePage& page, const TextPage& text, const MemoryRow& all, const MemoryTable& rows) {
  std::optional<Table> table;
  for (const MemoryRow& row : first_rows(rows.rows, page.limit)) {
    Cells cells;
    cells.add("Accesses", true, share_text(row.weight.period, all.weight.period));
    cells.add("Samples", true, count_text(row.weight.samples));
    if (all.latencies.samples() != 0) {
      cells.add("Cycles", true, share_text(row.stall, all.stall));
      cells.add("Median", true, count_text(row.latencies.percentile(50)));
      cells.add("p90", true, count_text(row.latencies.percentile(90)));
      cells.add("p99", true, count_text(row.latencies.percentile(99)));
    }
    add_place(page.summary.profile, rows.keys, row.place, cells);
    if (!table) table.emplace(std::move(cells.columns));
    table->add(cells.texts);
  }
  if (table) text.table(*table, rows.rows.size(), page.limit);
}

void print_histogram(const TextPage& text, const Latencies& latencies) {
  const auto at = [&](unsigned percent) { return with_commas(latencies.percentile(percent)); };
  text.paragraph(fmt::format("Latency of {}, in cycles: median {}, p90 {}, p99 {}, longest {}",
                             count_of(latencies.samples(), "sample"), at(50), at(90), at(99), at(100)));
  const std::vector<Latencies::Bucket> buckets = latencies.histogram();
  const uint64_t most = std::ranges::max(buckets, {}, &Latencies::Bucket::samples).samples;
  Table table({{"Cycles", true}, {"Samples", true}, {""}});
  for (const auto& [from, to, samples] : buckets) {
    table.add({fmt::format("{}-{}", from, to), count_text(samples),
               std::string((samples * kLongestBar + most - 1) / most, '#')});
  }
  text.table(table, 0, 0);
}

bool is_known(const MemoryTable& table) {
  return std::ranges::any_of(table.rows, [&](const MemoryRow& row) {
    return std::ranges::any_of(table.keys, [&](MemoryKey key) { return row.place.knows(key); });
  });
}

std::string keys_text(const MemoryTable& table) {
  std::string text;
  for (const MemoryKey key : table.keys) text += fmt::format("{}{}", text.empty() ? "" : ",", name_of(key));
  return text;
}

}  // namespace

void print_memory(const HardwarePage& page, std::span<const MemorySection> sections, bool chosen) {
  const TextPage text(page);
  for (const MemorySection& section : sections) {
    const uint64_t others = section.other_samples;
    text.paragraph(
        fmt::format("{}{}", samples_of(section.all.weight.samples, page.summary.profile[section.event]),
                    others == 0 ? "" : fmt::format(", and {} more that access no data", with_commas(others))));
    text.blank_line();
    if (section.all.latencies.samples() != 0) print_histogram(text, section.all.latencies);
    std::string unknown;
    for (const MemoryTable& table : section.tables) {
      if (chosen || is_known(table)) {
        text.paragraph("By " + keys_text(table));
        print_table(page, text, section.all, table);
      } else {
        unknown += fmt::format("{}{}", unknown.empty() ? "" : "; ", keys_text(table));
      }
    }
    if (unknown.empty()) continue;
    text.paragraph(fmt::format("Not known for any of these samples: {}.", unknown));
    text.blank_line();
  }
  text.verdict();
}

}  // namespace stipple
