#include "ui/annotation_page.h"

#include <algorithm>

#include "base/text.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

constexpr size_t kTabWidth = 8;
constexpr size_t kCalleesShown = 3;

}  // namespace

std::string source_note(const std::string& path, const SourceText& source, std::string_view flag) {
  const std::string name = source.path == path ? path : fmt::format("{}, found for {},", source.path, path);
  switch (source.state) {
    case SourceText::State::kMissing:
      return fmt::format("{} is not here; {} finds source that has moved.", path, flag);
    case SourceText::State::kChanged:
      return fmt::format("{} has changed since it was compiled, so its lines may not match.", name);
    case SourceText::State::kNewer:
      return fmt::format("{} is newer than the binary, so it may have changed.", name);
    case SourceText::State::kUnchanged:
      break;
  }
  return source.path == path ? "" : fmt::format("{}, found by its name, is shown for {}.", source.path, path);
}

std::vector<std::string> notes_on(const AnnotatedFunction& function, bool with_source) {
  const Annotation& annotation = function.events.front();
  std::vector<std::string> notes = function.code.notes;
  const auto add_count = [&](uint64_t count, std::string_view text) {
    if (count > 0) notes.push_back(fmt::format("{}: {}.", text, with_commas(count)));
  };
  const auto& instructions = function.code.instructions;
  add_count(std::ranges::count(instructions, Instruction::Kind::kUndecoded, &Instruction::kind),
            "Instructions that the disassembler does not know, shown as bytes");
  add_count(annotation.misaligned_samples, "Samples inside an instruction and not at its start");
  if (!instructions.empty()) add_count(annotation.without_address.self.samples, "Samples without an address");
  if (!with_source) return notes;
  if (!annotation.files.empty()) {
    add_count(annotation.without_line.self.samples, "Samples in code that has no source line");
  } else if (function.code.notes.empty()) {
    notes.emplace_back("There are no source lines; compile with -g, or give the debug file with --debug-dir.");
  }
  for (const auto& [path, source] : function.sources) {
    if (std::string note = source_note(path, *source, "--source-dir"); !note.empty()) notes.push_back(std::move(note));
  }
  return notes;
}

std::string target_text(const Profile& profile, const AnnotatedFunction& function, size_t index) {
  const Instruction& instruction = function.code.instructions[index];
  if (!instruction.target_name.empty()) return fmt::format("<{}>", instruction.target_name);
  const auto& callees = function.events.front().callees;
  const auto found = callees.find(index);
  // Below any other instruction are the kernel's handlers, which it did not call.
  const bool may_call = instruction.kind == Instruction::Kind::kCall || instruction.kind == Instruction::Kind::kAbsent;
  if (found == callees.end() || !may_call) return "";
  std::string names;
  for (size_t i = 0; i < found->second.size() && i <= kCalleesShown; ++i) {
    names += (i == 0 ? "" : ", ") + (i == kCalleesShown ? "..." : profile[found->second[i]].name);
  }
  return fmt::format("(sampled in {})", names);
}

std::string_view line_of(const AnnotatedFunction& function, const std::string& path, uint32_t number) {
  const auto source = function.sources.find(path);
  if (source == function.sources.end() || number - 1 >= source->second->lines.size()) return {};
  return source->second->lines[number - 1];
}

std::string printable_source(std::string_view line) {
  std::string text;
  for (size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos; line.remove_prefix(tab + 1)) {
    text += printable(line.substr(0, tab));
    text.append(kTabWidth - display_width(text) % kTabWidth, ' ');
  }
  return text + printable(line);
}

}  // namespace stipple
