#include "unwind/frame_size.h"

#include <map>
#include <vector>

#include "unwind/x86_instruction.h"

namespace stipple::x86 {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kInstructionLimit = 1 << 16;

struct Path {
  LinkAddress next;
  std::optional<int64_t> height;  // Once the frame pointer is set.
};

enum class Step : uint8_t { kGoesOn, kEnds, kVaries };

Step follow(const Instruction& instruction, std::optional<int64_t>& height) {
  const auto [kind, target, source, number, length] = instruction;
  if (kind == Kind::kReturn || kind == Kind::kJumpThroughSlot || kind == Kind::kLeave) return Step::kEnds;
  if (kind == Kind::kComputedJump) return Step::kEnds;
  if (!height) {
    if (kind == Kind::kAdd && target == kFramePointer && source == kStackPointer) height = number;
    return Step::kGoesOn;
  }
  // The epilogue or, behind a call that never returns, the next function's prologue.
  if (target == kFramePointer || (kind == Kind::kPush && source == kFramePointer)) return Step::kEnds;
  if (kind == Kind::kPush) *height += 8;
  if (kind == Kind::kPop) *height -= 8;
  if (target != kStackPointer) return Step::kGoesOn;
  if (kind != Kind::kAdd || (source != kStackPointer && source != kFramePointer)) return Step::kVaries;
  *height = (source == kStackPointer ? *height : 0) - number;
  return Step::kGoesOn;
}

}  // namespace

// All paths are followed, since one that avoids an alloca() proves nothing.
std::optional<uint64_t> frame_pointer_height(const CodeView& code, LinkAddress start, LinkAddress next) {
  std::map<LinkAddress, std::optional<int64_t>> seen;
  for (std::vector<Path> paths{{start}}; !paths.empty();) {
    Path path = paths.back();
    paths.pop_back();
    const auto [entry, is_new] = seen.try_emplace(path.next, path.height);
    // Compilers share a return among paths with and without a frame.
    if (!is_new && entry->second && path.height && entry->second != path.height) return std::nullopt;
    if (seen.size() > kInstructionLimit) return std::nullopt;
    const auto instruction = is_new ? decode(code.from(path.next)) : std::nullopt;
    if (!instruction) continue;
    const Step step = follow(*instruction, path.height);
    if (step == Step::kVaries) return std::nullopt;
    if (step == Step::kEnds) continue;
    path.next = path.next + instruction->length;
    if (instruction->kind != Kind::kJump) paths.push_back(path);
    if (instruction->kind == Kind::kJump || instruction->kind == Kind::kBranch) {
      paths.push_back({path.next + instruction->number, path.height});
    }
  }
  const auto found = seen.find(next);
  if (found == seen.end() || !found->second || *found->second < 0) return std::nullopt;
  return *found->second;
}

}  // namespace stipple::x86
