#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/compat/opreport_output.h"

namespace stipple::compat {
namespace {

// Cells that are aligned left, at least one space apart.
class Line {
 public:
  explicit Line(std::string_view indent) : text_(indent) {}

  void add(bool is_shown, size_t width, std::string_view cell) {
    if (!is_shown) return;
    const std::string safe = printable(cell);
    text_.append(padding_, ' ').append(safe);
    padding_ = safe.size() < width ? width - safe.size() : 1;
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t padding_ = 0;
};

// What percentages are of, and what has been printed of that.
struct Scale {
  ColumnCounts whole;
  ColumnCounts so_far;
};

class SymbolPrinter {
 public:
  struct Row {
    std::string_view indent;
    const SourcePoint& point;
    const ColumnCounts& counts;
    const SymbolCounts* symbol = nullptr;  // Null in the row of an address.
    std::string_view suffix;
    std::vector<std::string> changes;  // For each column, in a difference.
  };

  SymbolPrinter(const OprofileInput& input, const SymbolList& list, const OpreportOptions& options, Output& output)
      : input_(input), list_(list), options_(options), output_(output), main_{list.total} {
    for (const SymbolCounts& symbol : list.symbols) {
      has_programs_ = has_programs_ || symbol.program != list.symbols.front().program;
      has_images_ = has_images_ || symbol.image != list.symbols.front().image;
      if (symbol.start.address > UINT32_MAX) digits_ = 16;
    }
  }

  void print_titles(bool with_changes) {
    if (options_.no_header) return;
    Line line("");
    line.add(options_.addresses, 9, "vma");
    for (size_t i = 0; i < input_.columns().size(); ++i) {
      add_counts(line, "samples", "cum. samples", "%", "cum. %");
      line.add(with_changes, 10, "diff %");
    }
    line.add(options_.lines, 28, "linenr info");
    add_names(line, "image name", "app name", "symbol name");
    output_.print("{}\n", line.text());
  }

  void print(const Row& row) { print(row, main_); }

  void print_with_details(const SymbolCounts& symbol) {
    print({"", symbol.start, symbol.counts, &symbol});
    Scale scale{options_.global_percent ? list_.total : symbol.counts};
    for (const auto& [offset, detail] : symbol.details) print({"  ", detail.point, detail.counts}, scale);
  }

  // The heaviest caller and the heaviest callee are next to the function.
  void print_with_calls(const SymbolCounts& symbol) {
    std::vector<Call> callers = calls_of(symbol.callers);
    std::vector<Call> callees = calls_of(symbol.callees);
    callees.push_back({&symbol, &symbol.counts, " [self]"});
    std::ranges::stable_sort(callers, [](const Call& a, const Call& b) { return *a.counts < *b.counts; });
    std::ranges::stable_sort(callees, [](const Call& a, const Call& b) { return *b.counts < *a.counts; });
    print_calls(callers);
    print({"", symbol.start, symbol.counts, &symbol});
    print_calls(callees);
  }

 private:
  struct Call {
    const SymbolCounts* symbol;
    const ColumnCounts* counts;
    std::string_view suffix;
  };

  std::vector<Call> calls_of(const std::map<size_t, ColumnCounts>& arcs) const {
    std::vector<Call> calls;
    calls.reserve(arcs.size() + 1);
    for (const auto& [index, counts] : arcs) calls.push_back({&list_.symbols[index], &counts});
    return calls;
  }

  void print_calls(const std::vector<Call>& calls) {
    ColumnCounts sum;
    for (const Call& call : calls) sum += *call.counts;
    Scale scale{options_.global_percent ? list_.total : sum};
    for (const auto& [symbol, counts, suffix] : calls) {
      if (counts->reaches(input_.threshold(), sum)) print({"  ", symbol->start, *counts, symbol, suffix}, scale);
    }
  }

  std::string_view shortened(std::string_view path) const { return options_.long_names ? path : file_name(path); }

  void add_counts(Line& line, std::string_view count, std::string_view sum, std::string_view share,
                  std::string_view share_of_sum) const {
    line.add(true, 9, count);
    line.add(options_.accumulated, 14, sum);
    line.add(true, 9, share);
    line.add(options_.accumulated, 11, share_of_sum);
  }

  void add_names(Line& line, std::string_view image, std::string_view program, std::string_view name) const {
    line.add(has_images_, 25, image);
    line.add(has_programs_, 25, program);
    line.add(true, 0, name);
  }

  void print(const Row& row, Scale& scale) {
    Line line(row.indent);
    line.add(options_.addresses, 9, fmt::format("{:0{}x}", row.point.address, digits_));
    scale.so_far += row.counts;
    for (size_t i = 0; i < input_.columns().size(); ++i) {
      add_counts(line, std::to_string(row.counts[i]), std::to_string(scale.so_far[i]),
                 oprofile_percent(row.counts[i], scale.whole[i]), oprofile_percent(scale.so_far[i], scale.whole[i]));
      if (!row.changes.empty()) line.add(true, 10, row.changes[i]);
    }
    line.add(options_.lines, 28,
             row.point.file.empty() ? "(no location information)"
                                    : fmt::format("{}:{}", shortened(row.point.file), row.point.line));
    if (const SymbolCounts* symbol = row.symbol) {
      add_names(line, shortened(symbol->image), shortened(symbol->program), symbol->name + std::string(row.suffix));
    }
    output_.print("{}\n", line.text());
  }

  const OprofileInput& input_;
  const SymbolList& list_;
  const OpreportOptions& options_;
  Output& output_;
  Scale main_;
  bool has_programs_ = false;
  bool has_images_ = false;
  int digits_ = 8;
};

// By how much of itself a share has changed.
std::string change_of(uint64_t before, uint64_t whole_before, uint64_t after, uint64_t whole_after) {
  if (before == 0 || after == 0) return before != 0 ? "---" : after != 0 ? "+++" : "      0";
  const auto share = [](uint64_t part, uint64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const double change = 100 * (share(after, whole_after) / share(before, whole_before) - 1);
  return change == 0 ? "      0" : fmt::format("{:+7.4f}", change);
}

}  // namespace

void print_symbols(const OprofileInput& input, const OpreportOptions& options, Output& output) {
  const SymbolList list(input, options);
  SymbolPrinter printer(input, list, options, output);
  printer.print_titles(false);
  const std::string rule = options.calls ? fmt::format("{:-<79}\n", "") : "";
  output.write(rule);
  for (const size_t index : list.shown) {
    if (options.calls) {
      printer.print_with_calls(list.symbols[index]);
    } else {
      printer.print_with_details(list.symbols[index]);
    }
    output.write(rule);
  }
}

void print_difference(const OprofileInput& first, const OprofileInput& second, const OpreportOptions& options,
                      Output& output) {
  const auto event = [](const Column& column) { return column.context.event; };
  if (!std::ranges::equal(first.columns(), second.columns(), {}, event, event)) {
    throw Error("the two sides of the difference have other events or columns; choose one with event:NAME and -m all");
  }
  const SymbolList before(first, options);
  const SymbolList after(second, options);
  // Two builds are often in two directories.
  const auto key_of = [](const SymbolCounts& symbol) {
    const std::string_view name = symbol.name == symbol.image ? "" : std::string_view(symbol.name);
    return std::tuple(file_name(symbol.program), file_name(symbol.image), name);
  };
  std::map<decltype(key_of({})), std::pair<ColumnCounts, ColumnCounts>> sides;
  for (const SymbolCounts& symbol : before.symbols) sides[key_of(symbol)].first += symbol.counts;
  for (const SymbolCounts& symbol : after.symbols) sides[key_of(symbol)].second += symbol.counts;

  SymbolPrinter printer(second, after, options, output);
  printer.print_titles(true);
  const auto print_once = [&](const SymbolCounts& symbol) {
    const auto entry = sides.extract(key_of(symbol));
    if (entry.empty()) return;
    const auto& [old_counts, counts] = entry.mapped();
    SymbolPrinter::Row row{"", symbol.start, counts, &symbol};
    for (size_t i = 0; i < second.columns().size(); ++i) {
      row.changes.push_back(change_of(old_counts[i], before.total[i], counts[i], after.total[i]));
    }
    printer.print(row);
  };
  for (const size_t index : after.shown) print_once(after.symbols[index]);
  for (const size_t index : before.shown) print_once(before.symbols[index]);
}

}  // namespace stipple::compat
