#include "formats/csv/writer.h"

#include <algorithm>

#include "formats/export_names.h"
#include "formats/sample_table.h"

namespace stipple {
namespace {

// The inside of a quoted cell. An apostrophe disarms what a spreadsheet would take for a formula, also behind a
// semicolon, where the spreadsheets of many countries start a new cell.
std::string escaped(std::string_view name) {
  constexpr std::string_view kFormulaStarts = "=+-@";
  std::string text;
  bool at_start = true;
  for (const char letter : printable_utf8(name)) {
    if (at_start && kFormulaStarts.find(letter) != std::string_view::npos) text += '\'';
    text.append(letter == '"' ? 2 : 1, letter);
    at_start = letter == ';' || (at_start && (letter == ' ' || letter == '"'));
  }
  return text;
}

std::string cell(std::string_view text) { return '"' + escaped(text) + '"'; }

std::string frame(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, ';', ':');
  return escaped(text);
}

constexpr TableSyntax kSyntax{.has_header = true,
                              .unknown = "",
                              .text = cell,
                              .frame = frame,
                              .stack_start = "\"",
                              .stack_separator = ';',
                              .stack_end = "\""};

}  // namespace

const Writer csv_writer{"csv", [](const Profile& profile, const ExportOptions& options, Output& output) {
                          return make_table_exporter(kSyntax, profile, options, output);
                        }};

}  // namespace stipple
