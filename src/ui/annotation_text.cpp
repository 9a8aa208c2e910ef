#include <algorithm>
#include <set>

#include "base/text.h"
#include "ui/annotation_page.h"
#include "ui/cost_listing.h"
#include "ui/event_words.h"
#include "ui/jump_arrows.h"
#include "ui/terminal.h"
#include "ui/verdict_text.h"

namespace stipple {
namespace {

constexpr size_t kLongestWhole = 100;  // Rows. Of a longer function only the sampled parts are shown.
constexpr uint32_t kContext = 4;       // Rows on each side of a sampled one.
constexpr size_t kHottestLines = 10;
constexpr size_t kLanes = 6;

std::string place_text(const std::string& path, uint32_t number) {
  return fmt::format("{}:{}", printable(file_name(path)), number);
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Profile& profile, const AnnotatedFunction& function, const AnnotationPage& page, Output& output)
      : profile_(profile),
        function_(function),
        annotation_(function.events.front()),
        instructions_(function.code.instructions),
        page_(page),
        output_(output),
        listing_(annotation_.whole, output) {}

  void print(Weight matched) const {
    const Function& function = profile_[function_.function];
    const std::string_view module = profile_[function.module].name();
    const CodeCost& whole = annotation_.whole;
    const size_t width = terminal_width(output_.descriptor());
    const std::string title = fmt::format("{}{}{}: {:.2f}% self, {:.2f}% total, {}", function.name,
                                          module.empty() ? "" : " in ", module, percent(whole.self, matched),
                                          percent(whole.total, matched), count_of(whole.self.samples, "sample"));
    output_.print("\n{}", wrap("", printable(title), width));
    for (const std::string& note : notes_on(function_, page_.source)) {
      output_.write(wrap("  Note: ", printable(note), width));
    }
    // Each view stands in for the other where that has nothing to show.
    const bool has_code = std::ranges::any_of(instructions_, [](const Instruction& one) { return !one.text.empty(); });
    if (!annotation_.files.empty() && page_.source && (!page_.assembly || !has_code)) {
      print_files();
    } else if (!instructions_.empty()) {
      if (page_.source) print_hottest_lines();
      print_instructions(has_code);
    }
  }

 private:
  void print_hottest_lines() const {
    std::vector<std::pair<SourceLine, const CodeCost*>> lines;
    for (const auto& [path, costs] : annotation_.files) {
      for (const auto& [number, cost] : costs) {
        if (cost.total.samples > 0) lines.emplace_back(SourceLine{path, number}, &cost);
      }
    }
    if (lines.empty()) return;
    std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.second->total.period; });
    const size_t shown = page_.all_rows ? lines.size() : std::min(lines.size(), kHottestLines);
    output_.write("\n");
    listing_.print_titles("Line");
    for (const auto& [line, cost] : std::span(lines).first(shown)) listing_.print(*cost, quoted(line));
    if (shown < lines.size()) listing_.print_aside(fmt::format("... {}", count_of(lines.size() - shown, "more line")));
  }

  std::string quoted(const SourceLine& line) const {
    return fmt::format("{}  {}", place_text(line.file, line.number),
                       printable_source(trim(line_of(function_, line.file, line.number))));
  }

  void print_files() const {
    const std::string& own = function_.code.entry.file;
    if (annotation_.files.contains(own)) print_file(own, annotation_.files.at(own), true);
    for (const auto& [path, costs] : annotation_.files) {
      if (path != own) print_file(path, costs, false);
    }
  }

  void print_file(const std::string& path, const LineCosts& costs, bool is_own) const {
    const SourceText& source = *function_.sources.at(path);
    const bool whole = page_.all_rows || (is_own && costs.size() <= kLongestWhole);
    std::set<uint32_t> shown;
    for (const auto& [number, cost] : costs) {
      if (cost.total.samples == 0 && (!whole || source.lines.empty())) continue;
      shown.insert(number);
      const size_t last = std::min(size_t{number} + kContext, source.lines.size());
      for (uint32_t near = number - std::min(number - 1, kContext); near <= last; ++near) shown.insert(near);
    }
    if (shown.empty()) return;
    output_.write("\n");
    listing_.print_titles(printable(source.path.empty() ? path : source.path));
    const size_t digits = std::to_string(*shown.rbegin()).size();
    for (uint32_t previous = 0; const uint32_t number : shown) {
      if (previous != 0 && number != previous + 1) listing_.print_aside("...");
      previous = number;
      listing_.print(costs.contains(number) ? costs.at(number) : CodeCost(),
                     fmt::format("{:>{}}  {}", number, digits, printable_source(line_of(function_, path, number))));
    }
  }

  std::vector<bool> shown_instructions() const {
    std::vector<bool> shown(instructions_.size(), page_.all_rows || instructions_.size() <= kLongestWhole);
    for (size_t i = 0; i < shown.size(); ++i) {
      if (annotation_.instructions[i].total.samples == 0) continue;
      for (size_t near = i - std::min<size_t>(i, kContext); near <= i + kContext && near < shown.size(); ++near) {
        shown[near] = true;
      }
    }
    return shown;
  }

  std::string address_text(const Instruction& instruction) const {
    if (instruction.kind != Instruction::Kind::kAbsent) return fmt::format("{:x}", instruction.address.value);
    const FileOffset start = profile_[function_.function].start;
    if (start.value == 0 || instruction.offset < start) return fmt::format("{:#x}", instruction.offset.value);
    return fmt::format("+{:#x}", instruction.offset - start);
  }

  std::string instruction_text(size_t index) const {
    std::string_view operands = instructions_[index].text;
    const std::string_view mnemonic = take_word(operands);
    const std::string text = mnemonic.empty() ? "" : fmt::format("{:7} {} ", mnemonic, operands);
    return text + printable(target_text(profile_, function_, index));
  }

  void print_instructions(bool has_code) const {
    const bool unicode = display_width("│") == 1;
    const JumpArrows arrows(instructions_, kLanes, unicode);
    const std::vector<bool> shown = shown_instructions();
    const size_t digits = address_text(instructions_.back()).size();
    const auto aside = [&](size_t index, const std::string& text) {
      listing_.print_aside(fmt::format("{:{}}  {}{}", "", digits, arrows.above(index), text));
    };
    output_.write("\n");
    listing_.print_titles(has_code ? "Instruction" : "Offset");
    SourceLine previous;
    for (size_t i = 0; i < instructions_.size();) {
      if (!shown[i]) {
        const size_t next = std::find(shown.begin() + i, shown.end(), true) - shown.begin();
        aside(i, fmt::format("... {} without samples", count_of(next - i, "instruction")));
        i = next;
        previous = {};
        continue;
      }
      const SourceLine& line = instructions_[i].line;
      if (page_.source && (line.number != previous.number || line.file != previous.file)) {
        aside(i, line.file.empty() ? "(no line)" : quoted(line));
      }
      previous = line;
      listing_.print(annotation_.instructions[i], fmt::format("{:>{}}  {}  {}", address_text(instructions_[i]), digits,
                                                              arrows.beside(i), instruction_text(i)));
      ++i;
    }
  }

  const Profile& profile_;
  const AnnotatedFunction& function_;
  const Annotation& annotation_;
  const std::vector<Instruction>& instructions_;
  const AnnotationPage& page_;
  Output& output_;
  CostListing listing_;
};

}  // namespace

void print_annotations(const Summary& summary, const AnnotationPage& page, Output& output) {
  const Profile& profile = summary.profile;
  const size_t width = terminal_width(output.descriptor());
  for (const AnnotationSection& section : page.sections) {
    const bool filtered = section.matched != summary.totals.of(section.event);
    output.print("{}{}\n", samples_of(section.matched.samples, profile[section.event]),
                 filtered ? " match the filters" : "");
    for (const AnnotatedFunction& function : section.functions) {
      FunctionPrinter(profile, function, page, output).print(section.matched);
    }
    if (section.hidden_functions > 0) {
      output.print("\nand {}; name one, or raise -n\n", count_of(section.hidden_functions, "more function"));
    }
    output.write("\n");
  }
  if (page.sections.empty()) {
    output.write(summary.totals.samples() == 0 ? "No samples.\n\n" : "No samples match the filters.\n\n");
  }
  output.write(verdict_text(judge(profile.quality, summary.totals.samples()), width));
}

}  // namespace stipple
