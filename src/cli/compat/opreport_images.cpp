#include <algorithm>

#include "base/text.h"
#include "cli/compat/opreport_output.h"

namespace stipple::compat {
namespace {

using Table = std::map<std::string_view, ColumnCounts>;

class ImagePrinter {
 public:
  ImagePrinter(const OprofileInput& input, const OpreportOptions& options, Output& output)
      : columns_(input.columns()), options_(options), output_(output) {}

  void print_titles(std::string_view indent) {
    constexpr size_t kWidth = 17;
    if (options_.no_header) return;
    std::string titles;
    std::string units;
    for (const Column& column : columns_) {
      const std::string title = printable(column.title);
      titles += title.size() > kWidth ? fmt::format("{}...|", title.substr(0, kWidth - 3))
                                      : fmt::format("{:>{}}|", title, kWidth);
      units += "  samples|      %|";
    }
    output_.print("{0}{1}\n{0}{2}\n{0}{3}\n", indent, titles, units, std::string(units.size(), '-'));
  }

  void print_row(std::string_view indent, const Table::value_type& row, const ColumnCounts& whole) {
    output_.write(indent);
    for (size_t i = 0; i < columns_.size(); ++i) {
      output_.print("{:9} {} ", row.second[i], oprofile_percent(row.second[i], whole[i]));
    }
    output_.print("{}\n", printable(options_.long_names ? row.first : file_name(row.first)));
  }

  std::vector<const Table::value_type*> in_order(const Table& table) const {
    std::vector<const Table::value_type*> rows;
    for (const auto& row : table) rows.push_back(&row);
    std::ranges::stable_sort(rows, [](const auto* left, const auto* right) { return right->second < left->second; });
    if (options_.reversed) std::ranges::reverse(rows);
    return rows;
  }

 private:
  const std::vector<Column>& columns_;
  const OpreportOptions& options_;
  Output& output_;
};

}  // namespace

void print_images(const OprofileInput& input, const OpreportOptions& options, Output& output) {
  ColumnCounts total;
  Table programs;
  std::map<std::string_view, Table> images;
  for (const auto& [program, column, counted] : input.rows()) {
    total.add(column, counted->count);
    programs[*program].add(column, counted->count);
    images[*program][*counted->place.image].add(column, counted->count);
  }
  ImagePrinter printer(input, options, output);
  printer.print_titles("");
  for (const auto* program : printer.in_order(programs)) {
    if (!program->second.reaches(input.threshold(), total)) continue;
    printer.print_row("", *program, total);
    const Table& own = images[program->first];
    if (own.size() == 1 && own.contains(program->first)) continue;
    printer.print_titles("\t");
    for (const auto* image : printer.in_order(own)) {
      printer.print_row("\t", *image, options.global_percent ? total : program->second);
    }
  }
}

}  // namespace stipple::compat
