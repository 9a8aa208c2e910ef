#include "analysis/annotation.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace stipple {
namespace {

std::optional<size_t> instruction_at(const FunctionCode& code, FileOffset offset) {
  const auto after = std::ranges::upper_bound(code.instructions, offset, {}, &Instruction::offset);
  if (after == code.instructions.begin() || offset - after[-1].offset >= after[-1].size) return std::nullopt;
  return after - code.instructions.begin() - 1;
}

}  // namespace

Annotation annotate(const Profile& profile, std::span<const CodeHit> hits, const FunctionCode& code) {
  Annotation annotation{.instructions = std::vector<CodeCost>(code.instructions.size())};
  std::vector<CodeCost*> lines;  // By instruction.
  lines.reserve(code.instructions.size());
  for (const Instruction& instruction : code.instructions) {
    const SourceLine& line = instruction.line;
    lines.push_back(line.file.empty() ? nullptr : &annotation.files[line.file][line.number]);
  }
  const auto line_in_profile = [&](FrameId frame) -> CodeCost& {
    const std::string& file = profile.function_of(frame).source;
    const uint32_t number = profile[frame].line;
    return file.empty() || number == 0 ? annotation.without_line : annotation.files[file][number];
  };

  std::unordered_map<const CodeCost*, const StackCost*> last_counted;
  std::map<size_t, std::map<FunctionId, uint64_t>> calls;
  for (const CodeHit& hit : hits) {
    const auto add_to = [&](CodeCost& cost) {
      if (!hit.callee) cost.add_self(hit.row->cost);
      if (std::exchange(last_counted[&cost], hit.row) != hit.row) cost.total += hit.row->cost.self;
    };
    const FileOffset offset = profile[hit.frame].offset;
    const auto index = instruction_at(code, offset);
    add_to(annotation.whole);
    add_to(index ? annotation.instructions[*index] : annotation.without_address);
    add_to(index && lines[*index] != nullptr ? *lines[*index] : line_in_profile(hit.innermost));
    if (!index) continue;
    if (hit.callee) {
      calls[*index][*hit.callee] += hit.row->cost.self.period;
    } else if (code.instructions[*index].offset != offset) {
      annotation.misaligned_samples += hit.row->cost.self.samples;
    }
  }
  for (const auto& call : calls) {
    std::vector<FunctionId>& callees = annotation.callees[call.first];
    for (const auto& [callee, period] : call.second) callees.push_back(callee);
    std::ranges::stable_sort(callees, std::greater(), [&](FunctionId callee) { return call.second.at(callee); });
  }
  return annotation;
}

}  // namespace stipple
