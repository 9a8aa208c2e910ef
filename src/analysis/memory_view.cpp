#include "analysis/memory_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace stipple {
namespace {

using enum MemoryKey;

// A place in a table of a section. Texts are kept once, so their addresses stand for them.
auto identity(EventId event, size_t table, const MemoryPlace& place) {
  return std::tuple(event, table, place.access, place.level, place.tlb, place.snoop, place.thread, place.page,
                    place.page_owner, static_cast<const void*>(place.region.data()),
                    static_cast<const void*>(place.symbol.data()), static_cast<const void*>(place.file.data()),
                    place.line, place.function);
}

MemoryPlace only(const MemoryPlace& whole, std::span<const MemoryKey> keys) {
  MemoryPlace part;
  for (const MemoryKey key : keys) {
    if (key == kAccess) part.access = whole.access;
    if (key == kLevel) part.level = whole.level;
    if (key == kTlb) part.tlb = whole.tlb;
    if (key == kSnoop) part.snoop = whole.snoop;
    if (key == kThread) part.thread = whole.thread;
    if (key == kPage) std::tie(part.page, part.page_owner) = std::tie(whole.page, whole.page_owner);
    if (key == kRegion || key == kSymbol) part.region = whole.region;
    if (key == kSymbol) part.symbol = whole.symbol;
    if (key == kLine) std::tie(part.file, part.line) = std::tie(whole.file, whole.line);
    if (key == kLine || key == kFunction) part.function = whole.function;
  }
  return part;
}

void add_to(MemoryRow& row, const Sample& sample, const DataAccess& access) {
  row.weight += Weight::of(sample);
  if (!access.latency) return;
  row.latencies.add(*access.latency, sample.count);
  row.stall += static_cast<double>(*access.latency) * static_cast<double>(sample.period);
}

void sort_rows(MemoryTable& table) {
  if (std::ranges::all_of(table.keys, [](MemoryKey key) { return key <= kSnoop; })) {
    std::ranges::sort(table.rows, {}, [](const MemoryRow& row) {
      return std::tuple(row.place.access, row.place.level, row.place.tlb, row.place.snoop);
    });
  } else {
    std::ranges::stable_sort(table.rows, std::greater(),
                             [](const MemoryRow& row) { return std::pair(row.stall, row.weight.period); });
  }
}

}  // namespace

struct MemoryView::Indexes {
  absl::flat_hash_map<decltype(identity({}, 0, {})), size_t> rows;
  absl::flat_hash_map<FrameId, std::pair<std::string_view, uint32_t>> lines;
};

std::string_view name_of(MemoryKey key) {
  constexpr std::array<std::string_view, 10> kNames{"access", "level",  "tlb",    "snoop", "thread",
                                                    "page",   "region", "symbol", "line",  "function"};
  return kNames[static_cast<size_t>(key)];
}

bool MemoryPlace::knows(MemoryKey key) const {
  const std::array known{access != Access::kUnknown,
                         level != Level::kUnknown,
                         tlb != TlbResult::kUnknown,
                         snoop != Snoop::kUnknown,
                         thread.has_value(),
                         page.has_value(),
                         !region.empty(),
                         !symbol.empty(),
                         line != 0,
                         function.has_value()};
  return known[static_cast<size_t>(key)];
}

MemoryView::MemoryView(const Profile& profile, std::vector<std::vector<MemoryKey>> tables, uint64_t page_size,
                       LineFinder lines)
    : profile_(profile), tables_(std::move(tables)), page_size_(page_size), indexes_(std::make_unique<Indexes>()) {
  if (std::ranges::any_of(tables_, [](const auto& keys) { return std::ranges::count(keys, kLine) != 0; })) {
    lines_ = std::move(lines);
  }
}

MemoryView::~MemoryView() = default;

MemoryPlace MemoryView::place_of(const Sample& sample, const DataAccess& access) {
  MemoryPlace place{.access = access.source.access(),
                    .level = access.source.level(),
                    .tlb = access.source.tlb(),
                    .snoop = access.source.snoop(),
                    .thread = sample.thread,
                    .page_owner = access.owner,
                    .region = names_.keep(details_.data_region),
                    .symbol = names_.keep(details_.data_symbol)};
  if (access.address) place.page = *access.address & ~(page_size_ - 1);
  const std::optional<FrameId> frame = sampled_frame(profile_, sample);
  if (!frame) return place;
  place.function = profile_[*frame].function;
  if (!lines_) return place;
  const auto [entry, is_new] = indexes_->lines.try_emplace(*frame);
  if (is_new) {
    const SourceLine line = lines_(*frame);
    entry->second = {names_.keep(line.file), line.number};
  }
  std::tie(place.file, place.line) = entry->second;
  return place;
}

void MemoryView::add(const Sample& sample) {
  while (sections_.size() <= index_of(sample.event)) {
    MemorySection section{.event = static_cast<EventId>(sections_.size())};
    for (const std::vector<MemoryKey>& keys : tables_) section.tables.push_back({keys});
    sections_.push_back(std::move(section));
  }
  MemorySection& section = sections_[index_of(sample.event)];
  details_.decode(sample.payload);
  const std::optional<DataAccess> access = DataAccess::of(details_, profile_[sample.thread]);
  if (!access) {
    section.other_samples += sample.count;
    return;
  }
  add_to(section.all, sample, *access);
  const MemoryPlace whole = place_of(sample, *access);
  for (size_t i = 0; i < section.tables.size(); ++i) {
    MemoryTable& table = section.tables[i];
    const MemoryPlace place = only(whole, table.keys);
    const auto [entry, is_new] = indexes_->rows.try_emplace(identity(sample.event, i, place), table.rows.size());
    if (is_new) table.rows.push_back({place});
    add_to(table.rows[entry->second], sample, *access);
  }
}

std::vector<MemorySection> MemoryView::finish() {
  std::erase_if(sections_, [](const MemorySection& section) { return section.all.weight.samples == 0; });
  for (MemorySection& section : sections_) std::ranges::for_each(section.tables, sort_rows);
  return std::move(sections_);
}

}  // namespace stipple
