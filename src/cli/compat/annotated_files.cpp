#include "cli/compat/annotated_files.h"

#include <algorithm>

#include "base/text.h"
#include "cli/compat/oprofile_input.h"

namespace stipple::compat {
namespace {

constexpr size_t kColumnWidth = 14;

std::string with_tabs_only(std::string_view line) {
  std::string text;
  for (size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos; line.remove_prefix(tab + 1)) {
    text += printable(line.substr(0, tab)) + '\t';
  }
  return text + printable(line);
}

}  // namespace

ColumnCounts counts_of(const AnnotatedFunction& function) {
  ColumnCounts counts;
  for (const Annotation& column : function.events) counts.push_back(column.whole.self.samples);
  return counts;
}

std::vector<AnnotatedFile> gather_files(std::span<const AnnotatedFunction> functions) {
  std::map<std::string, AnnotatedFile> by_path;
  for (const AnnotatedFunction& function : functions) {
    const size_t columns = function.events.size();
    for (const auto& [path, source] : function.sources) {
      AnnotatedFile& file = by_path.try_emplace(path, AnnotatedFile{path, source, ColumnCounts(columns)}).first->second;
      if (source->state > file.source->state) file.source = source;
      if (path == function.code.entry.file) file.functions.emplace(function.code.entry.number, &function);
    }
    for (size_t column = 0; column < columns; ++column) {
      for (const auto& [path, costs] : function.events[column].files) {
        AnnotatedFile& file = by_path.at(path);
        for (const auto& [number, cost] : costs) {
          if (cost.self.samples == 0) continue;
          file.lines.try_emplace(number, columns).first->second[column] += cost.self.samples;
          file.total[column] += cost.self.samples;
        }
      }
    }
  }
  std::vector<AnnotatedFile> files;
  for (auto& [path, file] : by_path) {
    if (!file.lines.empty()) files.push_back(std::move(file));
  }
  std::ranges::stable_sort(files, std::greater(), &AnnotatedFile::total);
  return files;
}

std::string AnnotatedText::comment(const std::vector<std::string>& lines) {
  std::string text = "/* \n";
  for (const std::string& line : lines) text += fmt::format(" * {}\n", printable(line));
  return text + " */\n";
}

std::string AnnotatedText::numbers(const ColumnCounts& counts) const {
  std::string text;
  for (size_t i = 0; i < counts.size(); ++i) {
    text += fmt::format("{:6} {}", counts[i], oprofile_percent(counts[i], whole_[i]));
  }
  return text;
}

std::string AnnotatedText::margin(const ColumnCounts& counts) const {
  const bool sampled = std::ranges::any_of(counts, [](uint64_t count) { return count != 0; });
  return fmt::format("{:{}}{:{}}:", sampled ? numbers(counts) : "", kColumnWidth * whole_.size(), "",
                     2 * whole_.size() - 1);
}

std::string AnnotatedText::function_total(const AnnotatedFunction& function) const {
  return fmt::format(" /* {} total: {} */", printable(profile_[function.function].name), numbers(counts_of(function)));
}

std::string AnnotatedText::file_total(const AnnotatedFile& file) const {
  return comment({fmt::format("Total samples for file : \"{}\"", file.path), "", numbers(file.total)}) + "\n\n";
}

void AnnotatedText::print_source(const AnnotatedFile& file, bool verbatim, Output& output) const {
  const std::vector<std::string>& lines = file.source->lines;
  for (uint32_t number = 1; number <= lines.size(); ++number) {
    output.write(margin(file.lines.contains(number) ? file.lines.at(number) : ColumnCounts()));
    output.write(verbatim ? lines[number - 1] : with_tabs_only(lines[number - 1]));
    for (auto [entry, last] = file.functions.equal_range(number); entry != last; ++entry) {
      output.write(function_total(*entry->second));
    }
    output.write("\n");
  }
  // The samples of lines that the file lacks, or of a file that is not here.
  for (const auto& [number, counts] : file.lines) {
    if (number > lines.size()) output.print("{}/* line {} */\n", margin(counts), number);
  }
}

void AnnotatedText::print_assembly(const AnnotatedFunction& function, Output& output) const {
  const std::vector<Instruction>& instructions = function.code.instructions;
  const std::string name = printable(profile_[function.function].name);
  const LinkAddress start = instructions.front().address;
  output.print("{}\n{:016x} <{}>:{}\n", margin({}), start.value, name, function_total(function));
  const SourceLine* previous = nullptr;
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& instruction = instructions[i];
    const SourceLine& line = instruction.line;
    const std::string_view text = line_of(function, line.file, line.number);
    if (!text.empty() && (previous == nullptr || previous->number != line.number || previous->file != line.file)) {
      output.print("{}{}\n", margin({}), with_tabs_only(text));
    }
    previous = &line;
    ColumnCounts counts;
    for (const Annotation& column : function.events) counts.push_back(column.instructions[i].self.samples);
    output.print("{}{:8x}:\t{}", margin(counts), instruction.address.value, instruction.text);
    if (!instruction.target_name.empty()) {
      output.print(" <{}>", printable(instruction.target_name));
    } else if (instruction.target && *instruction.target >= start) {
      output.print(" <{}+{:#x}>", name, *instruction.target - start);
    }
    output.write("\n");
  }
}

}  // namespace stipple::compat
