#include "unwind/return_search.h"

#include <set>
#include <utility>
#include <vector>

#include "unwind/x86_instruction.h"

namespace stipple::x86 {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kInstructionLimit = 512;
constexpr int kPrologueLimit = 16;

// A register's value in terms of the registers at the start of the search.
struct Value {
  int base = kNoRegister;  // kNoRegister if nothing is known.
  int64_t offset = 0;
  bool loaded = false;  // It is the word stored at base + offset.

  bool is_address() const { return base != kNoRegister && !loaded; }
  Value plus(int64_t bytes) const { return is_address() ? Value{base, offset + bytes} : Value{}; }
  bool operator==(const Value&) const = default;
};

struct Path {
  LinkAddress next;
  Value stack_pointer{kStackPointer};
  Value frame_pointer{kFramePointer};
  Value at_last_call;
  // Where the frame pointer was pushed on this path, and its value then.
  Value pushed_at;
  Value pushed;

  Value get(int number) const {
    return number == kStackPointer ? stack_pointer : number == kFramePointer ? frame_pointer : Value{};
  }
  void set(int number, Value value) {
    if (number == kStackPointer) stack_pointer = value;
    if (number == kFramePointer) frame_pointer = value;
  }
  void push(int number) {
    stack_pointer = stack_pointer.plus(-8);
    if (number != kFramePointer) return;
    pushed_at = stack_pointer;
    pushed = frame_pointer;
  }
  void pop(int number) {
    const Value slot = stack_pointer;
    stack_pointer = slot.plus(8);
    if (!slot.is_address()) return set(number, {});
    set(number, slot == pushed_at ? pushed : Value{slot.base, slot.offset, true});
  }

  // The rule, given that the return address is at the top of the stack.
  std::optional<Rule> rule() const {
    if (!stack_pointer.is_address()) return std::nullopt;
    // A function that calls has a frame to take down. This path ran past a call that never returns, into another one.
    if (at_last_call.base == stack_pointer.base && stack_pointer.offset <= at_last_call.offset) return std::nullopt;
    const int64_t cfa = stack_pointer.offset + 8;
    const bool unchanged = frame_pointer == Value{kFramePointer};
    const int64_t slot = unchanged ? 0 : frame_pointer.offset - cfa;
    if (!unchanged && (!frame_pointer.loaded || frame_pointer.base != stack_pointer.base)) return std::nullopt;
    if (cfa < 8 || !std::in_range<int32_t>(cfa) || !std::in_range<int16_t>(slot)) return std::nullopt;
    return Rule{static_cast<int32_t>(cfa), -8, static_cast<int16_t>(slot),
                stack_pointer.base == kStackPointer ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer,
                true};
  }
};

}  // namespace

std::optional<Rule> search_return(const CodeView& code, LinkAddress next, bool after_call) {
  std::vector<Path> paths{{.next = next, .at_last_call = after_call ? Value{kStackPointer} : Value{}}};
  std::set<LinkAddress> seen;
  while (!paths.empty() && seen.size() < kInstructionLimit) {
    Path path = paths.back();
    paths.pop_back();
    const auto instruction = seen.insert(path.next).second ? decode(code.from(path.next)) : std::nullopt;
    if (!instruction) continue;
    path.next = path.next + instruction->length;
    switch (instruction->kind) {
      case Kind::kOther:
        path.set(instruction->target, {});
        break;
      case Kind::kAdd:
        path.set(instruction->target, path.get(instruction->source).plus(instruction->number));
        break;
      case Kind::kPush:
        path.push(instruction->source);
        break;
      case Kind::kPop:
        path.pop(instruction->target);
        break;
      case Kind::kLeave:
        path.stack_pointer = path.frame_pointer.plus(0);
        path.pop(kFramePointer);
        break;
      case Kind::kCall:
        path.at_last_call = path.stack_pointer;
        break;
      case Kind::kBranch:
        paths.push_back(path);
        paths.back().next = path.next + instruction->number;
        break;
      case Kind::kJump:
        path.next = path.next + instruction->number;
        break;
      case Kind::kJumpThroughSlot:
        // A tail call. The lazy resolver takes two words from the stack as well.
        if (path.next + instruction->number == code.resolver_slot) path.stack_pointer = path.stack_pointer.plus(16);
        [[fallthrough]];
      case Kind::kReturn:
        if (const auto rule = path.rule()) return rule;
        continue;
    }
    paths.push_back(path);
  }
  return std::nullopt;
}

bool has_frame_pointer(const CodeView& code, LinkAddress start, LinkAddress address) {
  bool pushed = false;
  for (int i = 0; i < kPrologueLimit && start < address; ++i) {
    const auto instruction = decode(code.from(start));
    if (!instruction) return false;
    const auto [kind, target, source, number, length] = *instruction;
    if (pushed && kind == Kind::kAdd && target == kFramePointer && source == kStackPointer) return number == 0;
    if (!pushed && kind == Kind::kPush && source == kFramePointer) {
      pushed = true;
    } else if ((kind != Kind::kOther && kind != Kind::kAdd) || target == kStackPointer) {
      return false;
    }
    start = start + length;
  }
  return false;
}

}  // namespace stipple::x86
