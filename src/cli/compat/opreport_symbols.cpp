#include "cli/compat/opreport_symbols.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/compat/image_details.h"

namespace stipple::compat {
namespace {

using Order = bool (*)(const SymbolCounts&, const SymbolCounts&);

Order order_of(std::string_view key) {
  using Symbol = const SymbolCounts&;
  if (key == "sample") return [](Symbol a, Symbol b) { return b.counts < a.counts; };
  if (key == "symbol") return [](Symbol a, Symbol b) { return a.name < b.name; };
  if (key == "vma") return [](Symbol a, Symbol b) { return a.start.address < b.start.address; };
  if (key == "image") return [](Symbol a, Symbol b) { return file_name(a.image) < file_name(b.image); };
  if (key == "app-name") return [](Symbol a, Symbol b) { return file_name(a.program) < file_name(b.program); };
  if (key != "debug") throw UsageError("--sort takes vma, sample, symbol, debug, image or app-name, not '{}'", key);
  return [](Symbol a, Symbol b) { return std::tie(a.start.file, a.start.line) < std::tie(b.start.file, b.start.line); };
}

class Gatherer {
 public:
  Gatherer(const OprofileInput& input, const OpreportOptions& options, SymbolList& list)
      : input_(input),
        profile_(input.profile()),
        options_(options),
        list_(list),
        images_(profile_, input.options()),
        with_lines_(options.lines || std::ranges::count(options.sort_keys, "debug") > 0),
        with_addresses_(options.addresses || options.xml || std::ranges::count(options.sort_keys, "vma") > 0) {}

  void add(const OprofileInput::Row& row) {
    const PlaceCount& counted = *row.counted;
    const size_t own = symbol_at(*row.program, counted.place);
    if (counted.caller) {
      const size_t caller = symbol_at(input_.merges("lib") ? *counted.caller->image : *row.program, *counted.caller);
      list_.symbols[own].callers[caller].add(row.column, counted.count);
      list_.symbols[caller].callees[own].add(row.column, counted.count);
      return;
    }
    SymbolCounts& symbol = list_.symbols[own];
    symbol.counts.add(row.column, counted.count);
    list_.total.add(row.column, counted.count);
    if (!options_.details) return;
    const Frame& frame = profile_[counted.place.frame];
    const auto [entry, is_new] = symbol.details.try_emplace(frame.offset);
    if (is_new) entry->second.point = point_at(profile_[frame.function], frame.offset);
    entry->second.counts.add(row.column, counted.count);
  }

 private:
  SourcePoint point_at(const Function& function, FileOffset offset) {
    SourcePoint point{with_addresses_ ? images_.address(function, offset) : 0};
    if (const auto line = with_lines_ ? images_.line(function, offset) : std::nullopt) {
      point.file = line->file;
      point.line = line->number;
    }
    return point;
  }

  size_t symbol_at(std::string_view program, const Place& place) {
    const Function& function = profile_.function_of(place.frame);
    const std::string_view name = function.named ? std::string_view(function.name) : "";
    const FileOffset start = function.named ? function.start : FileOffset();
    const auto [entry, is_new] = numbers_.try_emplace({place.image, start, name, program}, list_.symbols.size());
    if (!is_new) return entry->second;
    if (input_.shows_symbol(function)) list_.shown.push_back(entry->second);
    SymbolCounts& symbol = list_.symbols.emplace_back(SymbolCounts{program, *place.image, *place.image});
    if (function.named) {
      symbol.name = input_.demangles() ? function.name : images_.mangled_name(function);
      symbol.start = point_at(function, start);
    }
    return entry->second;
  }

  const OprofileInput& input_;
  const Profile& profile_;
  const OpreportOptions& options_;
  SymbolList& list_;
  ImageDetails images_;
  bool with_lines_;
  bool with_addresses_;
  std::map<std::tuple<const std::string*, FileOffset, std::string_view, std::string_view>, size_t> numbers_;
};

}  // namespace

void ColumnCounts::add(size_t column, uint64_t count) {
  if (column >= values_.size()) values_.resize(column + 1);
  values_[column] += count;
}

ColumnCounts& ColumnCounts::operator+=(const ColumnCounts& other) {
  for (size_t column = 0; column < other.values_.size(); ++column) add(column, other[column]);
  return *this;
}

bool ColumnCounts::reaches(double percent, const ColumnCounts& whole) const {
  for (size_t column = 0; column < values_.size(); ++column) {
    const auto count = static_cast<double>(values_[column]);
    if (count > 0 && 100 * count >= percent * static_cast<double>(whole[column])) return true;
  }
  return percent == 0;
}

SymbolList::SymbolList(const OprofileInput& input, const OpreportOptions& options) {
  std::vector<std::string> keys = options.sort_keys;
  keys.insert(keys.end(), {"sample", "image", "app-name", "symbol"});
  std::vector<Order> orders(keys.size());
  std::ranges::transform(keys, orders.begin(), order_of);

  Gatherer gatherer(input, options, *this);
  for (const OprofileInput::Row& row : input.rows()) gatherer.add(row);
  std::erase_if(shown, [&](size_t index) { return !symbols[index].counts.reaches(input.threshold(), total); });
  std::ranges::stable_sort(shown, [&](size_t left, size_t right) {
    for (const Order is_before : orders) {
      if (is_before(symbols[left], symbols[right])) return true;
      if (is_before(symbols[right], symbols[left])) return false;
    }
    return false;
  });
  if (options.reversed) std::ranges::reverse(shown);
}

}  // namespace stipple::compat
