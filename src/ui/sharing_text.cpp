#include <algorithm>

#include "base/text.h"
#include "ui/hardware_text.h"

namespace stipple {
namespace {

constexpr size_t kUsesOfALine = 16;

// What the line holds: its symbols or, without any, its region.
std::string data_text(const SharedLine& line) {
  std::string text;
  std::string_view last;
  for (const LineUse& use : line.uses) {
    if (use.symbol.empty() || use.symbol == last) continue;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", use.symbol);
    last = use.symbol;
  }
  return !text.empty() ? text : line.region.empty() ? "-" : std::string(file_name(line.region));
}

std::string_view advice(Sharing sharing) {
  // clang-format off
  switch (sharing) {
    case Sharing::kFalse: return "false sharing. Threads write different bytes; give each a line of its own.";
    case Sharing::kTrue: return "true sharing. Threads use the same bytes; padding will not help, writing less will.";
    case Sharing::kMixed: return "both true and false sharing. Move the bytes that are not shared to another line.";
    case Sharing::kUnknown: break;
  }
  // clang-format on
  return "the samples do not show who writes it. Record stores too, or for longer.";
}

void print_totals(const TextPage& text, const SharingReport& report) {
  const SharingCounts& all = report.all;
  text.paragraph(fmt::format("{} and {} sampled, of which {} locked and {} without an address",
                             count_of(all.loads, "load"), count_of(all.stores, "store"), with_commas(all.locked),
                             with_commas(report.without_address)));
  text.paragraph(fmt::format("{} from another core's cache: {} modified locally, {} modified remotely, {} other",
                             count_of(all.contended(), "load"), with_commas(all.local_modified),
                             with_commas(all.remote_modified), with_commas(all.peer)));
  text.blank_line();
}

void print_ranking(const HardwarePage& page, const TextPage& text, const SharingReport& report) {
  Table table({{"#", true},
               {"Share", true},
               {"Contended", true},
               {"Remote", true},
               {"Loads", true},
               {"Stores", true},
               {"Threads", true},
               {"PID", true},
               {"Cache line", true},
               {"Sharing"},
               {"Data"}});
  size_t rank = 0;
  for (const SharedLine& line : first_rows(report.lines, page.limit)) {
    const SharingCounts& counts = line.counts;
    table.add({std::to_string(++rank), share_text(counts.contended(), report.all.contended()),
               count_text(counts.contended()), count_text(counts.remote_modified), count_text(counts.loads),
               count_text(counts.stores), count_text(line.threads),
               line.owner == kUnknownId ? "-" : std::to_string(line.owner), fmt::format("{:#x}", line.address),
               std::string(name_of(line.sharing)), data_text(line)});
  }
  text.table(table, report.lines.size(), page.limit);
}

// The `limit` uses that matter most, still by offset.
std::vector<LineUse> main_uses(std::vector<LineUse> uses, size_t limit) {
  std::ranges::stable_sort(uses, std::greater(),
                           [](const LineUse& use) { return use.counts.contended() + use.counts.stores; });
  uses.resize(std::min(uses.size(), limit));
  std::ranges::stable_sort(uses, {}, &LineUse::offset);
  return uses;
}

void print_uses(const HardwarePage& page, const TextPage& text, const SharedLine& line) {
  Table table({{"Offset", true},
               {"Contended", true},
               {"Cycles", true},
               {"Loads", true},
               {"Stores", true},
               {"TID", true},
               {"Thread"},
               {"Data"},
               {"Line"},
               {"Code"}});
  const size_t limit = std::max(page.limit, kUsesOfALine);
  for (const LineUse& use : main_uses(line.uses, limit)) {
    const SharingCounts& counts = use.counts;
    const Thread& thread = page.summary.profile[use.thread];
    table.add({fmt::format("{:#x}", use.offset), count_text(counts.contended()),
               mean_text(counts.contended_cycles, counts.contended()), count_text(counts.loads),
               count_text(counts.stores), std::to_string(thread.tid), thread.name,
               use.symbol.empty() ? "-" : fmt::format("{}+{:#x}", use.symbol, use.symbol_offset),
               use.frame ? text.line_text(*use.frame) : "-", use.frame ? text.code_text(*use.frame) : "-"});
  }
  text.table(table, line.uses.size(), limit);
}

}  // namespace

void print_sharing(const HardwarePage& page, const SharingReport& report) {
  const TextPage text(page);
  print_totals(text, report);
  if (report.lines.empty()) {
    text.paragraph("No cache line was seen to be contended.");
    text.blank_line();
  } else {
    print_ranking(page, text, report);
  }
  size_t rank = 0;
  for (const SharedLine& line : first_rows(report.lines, page.limit)) {
    text.paragraph(fmt::format("#{} at {:#x}: {}", ++rank, line.address, advice(line.sharing)));
    print_uses(page, text, line);
  }
  text.verdict();
}

}  // namespace stipple
