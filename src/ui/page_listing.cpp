#include "ui/page_listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/function_groups.h"
#include "base/text.h"
#include "ui/jump_arrows.h"

namespace stipple {
namespace {

constexpr size_t kLanes = 6;
// The lines of source that go in before and after each line with code.
constexpr uint32_t kContext = 3;

// The instruction that holds `offset`, counted from 1; 0 for none.
size_t instruction_number(std::span<const Instruction> instructions, FileOffset offset) {
  const auto after = std::ranges::upper_bound(instructions, offset, {}, &Instruction::offset);
  const bool inside = after != instructions.begin() && offset - after[-1].offset < after[-1].size;
  return inside ? after - instructions.begin() : 0;
}

// Counted from 1; 0 for none.
size_t file_number(const AnnotatedFunction& function, const std::string& path) {
  const auto found = function.sources.find(path);
  return found == function.sources.end() ? 0 : 1 + std::distance(function.sources.begin(), found);
}

void write_source(const AnnotatedFunction& function, const std::string& path, ByteWriter& out) {
  const size_t length = function.sources.at(path)->lines.size();
  std::set<uint32_t> numbers;
  for (const Annotation& annotation : function.events) {
    const auto file = annotation.files.find(path);
    if (file == annotation.files.end()) continue;
    for (const auto& [number, cost] : file->second) {
      numbers.insert(number);
      const uint64_t last = std::min<uint64_t>(length, uint64_t{number} + kContext);
      for (uint32_t near = std::max(number, kContext + 1) - kContext; near <= last; ++near) numbers.insert(near);
    }
  }
  out.string(printable(path));
  out.varint(numbers.size());
  for (const uint32_t number : numbers) {
    out.varint(number);
    out.string(printable_source(line_of(function, path, number)));
  }
}

ByteWriter body_of(const Profile& profile, const AnnotatedFunction& function) {
  ByteWriter out;
  const std::vector<std::string> notes = notes_on(function, true);
  out.varint(notes.size());
  for (const std::string& note : notes) out.string(printable(note));
  out.varint(function.sources.size());
  for (const auto& [path, source] : function.sources) write_source(function, path, out);

  const std::vector<Instruction>& instructions = function.code.instructions;
  const JumpArrows arrows(instructions, kLanes, true);
  out.varint(instructions.size());
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& instruction = instructions[i];
    const bool absent = instruction.kind == Instruction::Kind::kAbsent;
    out.string(fmt::format("{:x}", absent ? instruction.offset.value : instruction.address.value));
    out.string(arrows.beside(i));
    out.string(printable(instruction.text));
    out.string(printable(target_text(profile, function, i)));
    out.varint(file_number(function, instruction.line.file));
    out.varint(instruction.line.number);
  }
  return out;
}

}  // namespace

ByteWriter encode_listings(const Profile& profile, std::span<const AnnotatedFunction> functions,
                           std::span<const FrameId> frames) {
  std::map<FunctionId, std::vector<size_t>> frames_of;
  for (const AnnotatedFunction& function : functions) frames_of[function.function];
  const std::vector<FunctionId> groups = group_by_code(profile);
  for (size_t i = 0; i < frames.size(); ++i) {
    if (const auto found = frames_of.find(groups[index_of(profile[frames[i]].function)]); found != frames_of.end()) {
      found->second.push_back(i);
    }
  }
  ByteWriter out;
  out.varint(functions.size());
  for (const AnnotatedFunction& function : functions) {
    out.varint(frames_of[function.function].size());
    for (const size_t i : frames_of[function.function]) {
      out.varint(i + 1);
      out.varint(instruction_number(function.code.instructions, profile[frames[i]].offset));
    }
    // With its size, so that the page need not read it until it is shown.
    out.string(as_text(body_of(profile, function).view()));
  }
  return out;
}

}  // namespace stipple
