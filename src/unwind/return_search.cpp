#include "unwind/return_search.h"

#include <set>
#include <utility>
#include <vector>

#include "unwind/x86_instruction.h"

namespace stipple::x86 {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kInstructionLimit = 512;
constexpr size_t kLongestFunction = 4096;  // In instructions.
constexpr int kPrologueLimit = 16;
constexpr int64_t kLargestFrame = 1 << 20;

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
    load(number, slot);
  }
  void load(int number, Value slot) {
    if (!slot.is_address()) return set(number, {});
    set(number, slot == pushed_at ? pushed : Value{slot.base, slot.offset, true});
  }

  // Moves past an instruction; a branch is not taken. False if it is not known where it leads.
  bool run(const Instruction& instruction) {
    next = next + instruction.length;
    switch (instruction.kind) {
      case Kind::kOther:
        set(instruction.target, {});
        break;
      case Kind::kAdd:
        set(instruction.target, get(instruction.source).plus(instruction.number));
        break;
      case Kind::kPush:
        push(instruction.source);
        break;
      case Kind::kPop:
        pop(instruction.target);
        break;
      case Kind::kSave:
        if (frame_pointer != Value{kFramePointer} || pushed_at != Value{}) break;
        pushed_at = stack_pointer.plus(instruction.number);
        pushed = frame_pointer;
        break;
      case Kind::kRestore:
        load(kFramePointer, frame_pointer);
        break;
      case Kind::kLeave:
        stack_pointer = frame_pointer.plus(0);
        pop(kFramePointer);
        break;
      case Kind::kCall:
        at_last_call = stack_pointer;
        break;
      case Kind::kBranch:
        break;
      case Kind::kJump:
        next = next + instruction.number;
        break;
      case Kind::kJumpThroughSlot:
      case Kind::kComputedJump:
      case Kind::kReturn:
        return false;
    }
    return true;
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

// Follows every path from `start`, and calls visit(path, instruction) behind each instruction until it yields a rule.
template <class Visit>
std::optional<Rule> search(const CodeView& code, const Path& start, Visit visit, size_t limit = kInstructionLimit) {
  std::vector<Path> paths{start};
  std::set<LinkAddress> seen;
  while (!paths.empty() && seen.size() < limit) {
    Path path = paths.back();
    paths.pop_back();
    const auto instruction = seen.insert(path.next).second ? decode(code.from(path.next)) : std::nullopt;
    if (!instruction) continue;
    const bool leads_on = path.run(*instruction);
    if (const auto rule = visit(path, *instruction)) return rule;
    if (instruction->kind == Kind::kBranch) {
      paths.push_back(path);
      paths.back().next = path.next + instruction->number;
    }
    if (leads_on) paths.push_back(path);
  }
  return std::nullopt;
}

// The rule for a frame whose record is, or will be, at `place`.
std::optional<Rule> rule_of_record(const Value& place) {
  if (place.offset < -kLargestFrame || place.offset > kLargestFrame) return std::nullopt;
  return Rule{static_cast<int32_t>(place.offset + 16), -8, static_cast<int16_t>(place.loaded ? -16 : 0),
              place.base == kStackPointer ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer, true};
}

// The rule at the end of `path`, which began at a function's start.
std::optional<Rule> rule_since_start(const Path& path) {
  const bool saved = path.pushed_at.base == kStackPointer && path.frame_pointer != Value{kFramePointer};
  const bool has_base = saved && path.frame_pointer.is_address() && path.frame_pointer.base == kStackPointer;
  const Value& base = has_base ? path.frame_pointer : path.stack_pointer;
  if (base != Value{kStackPointer, base.offset} || base.offset > 0 || base.offset < INT16_MIN) return std::nullopt;
  return Rule{static_cast<int32_t>(8 - base.offset), -8, static_cast<int16_t>(saved ? path.pushed_at.offset - 8 : 0),
              has_base ? Rule::Kind::kFromFramePointer : Rule::Kind::kFromStackPointer, true};
}

// The rule at the start of `path`, given the rule at its end.
Rule rule_before(const Path& path, Rule rule) {
  const int64_t moved = path.stack_pointer.offset;
  if (rule.kind != Rule::Kind::kFromStackPointer) return rule;
  if (path.stack_pointer != Value{kStackPointer, moved} || moved < -kLargestFrame || moved > kLargestFrame) return {};
  rule.cfa_offset += static_cast<int32_t>(moved);
  if (path.pushed_at == Value{kStackPointer, rule.cfa_offset + rule.frame_pointer_offset})
    rule.frame_pointer_offset = 0;
  return rule;
}

}  // namespace

std::optional<Rule> search_return(const CodeView& code, LinkAddress next, bool after_call) {
  const Path start{.next = next, .at_last_call = after_call ? Value{kStackPointer} : Value{}};
  return search(code, start, [&](Path& path, const Instruction& last) -> std::optional<Rule> {
    if (last.kind == Kind::kJumpThroughSlot) {
      // A tail call. The lazy resolver takes two words from the stack as well.
      if (path.next + last.number == code.resolver_slot) path.stack_pointer = path.stack_pointer.plus(16);
      return path.rule();
    }
    // As in rule(): with nothing taken down, this is the end of the next function.
    if (after_call && path.stack_pointer == Value{kStackPointer}) return std::nullopt;
    return last.kind == Kind::kReturn ? path.rule() : std::nullopt;
  });
}

std::optional<Rule> search_from_start(const CodeView& code, LinkAddress start, LinkAddress next) {
  const Path first{.next = start};
  if (start == next) return rule_since_start(first);
  const auto arrives = [&](const Path& path, const Instruction& last) {
    const bool leads_on = last.kind != Kind::kReturn && last.kind < Kind::kJumpThroughSlot;
    const bool is_there = path.next == next || (last.kind == Kind::kBranch && path.next + last.number == next);
    return leads_on && is_there ? rule_since_start(path) : std::nullopt;
  };
  return search(code, first, arrives, kLongestFunction);
}

// A start within the prologue gives too small a frame. One in the function before, which ends in a call that never
// returns, gives a stack that is not aligned for a call.
std::optional<Rule> search_from_prologue(const CodeView& code, LinkAddress next) {
  constexpr uint64_t kReach = 256;
  std::optional<Rule> largest;
  for (LinkAddress start = next - kReach; start < next; start = start + 1) {
    const auto first = decode(code.from(start));
    if (!first || (first->kind != Kind::kPush && (first->kind != Kind::kAdd || first->target != kStackPointer)))
      continue;
    const auto rule = search_from_start(code, start, next);
    if (rule == rule_of_record({kFramePointer, 0, true})) return rule;
    if (rule && rule->kind == Rule::Kind::kFromStackPointer && rule->cfa_offset % 16 == 0 &&
        (!largest || rule->cfa_offset > largest->cfa_offset))
      largest = rule;
  }
  return largest;
}

Rule search_frame(const CodeView& code, LinkAddress next, const Rule& framed) {
  const bool keeps_record = framed.kind == Rule::Kind::kFromFramePointer;
  bool jumps_away = false;
  const auto found =
      search(code, {.next = next}, [&](const Path& path, const Instruction& last) -> std::optional<Rule> {
        const Value& record = path.frame_pointer;
        // It may take two instructions to point at a new record.
        const bool enters = keeps_record && record.base == kStackPointer && last.target != kFramePointer;
        if (enters || (record.loaded && (keeps_record || record.base == kStackPointer))) {
          // On its way to a tail call, V8 puts arguments below the return address, which has yet to move down.
          return rule_of_record(record.base == kStackPointer && record.offset < -8 ? Value{kStackPointer, -8} : record);
        }
        if (last.kind == Kind::kCall) return rule_before(path, framed);
        jumps_away = jumps_away || last.kind == Kind::kReturn || last.kind >= Kind::kJumpThroughSlot;
        return last.kind == Kind::kReturn ? path.rule() : std::nullopt;
      });
  if (found) return *found;
  // A tail call, an interpreter's dispatch and a switch all look alike, and a return may drop any number of arguments.
  return jumps_away && keeps_record ? Rule{.kind = Rule::Kind::kMayBeFrameless} : framed;
}

bool lacks_frame_pointer(const CodeView& code, LinkAddress start) {
  Path path{.next = start};
  for (int i = 0; i < 2 * kPrologueLimit && path.frame_pointer.base != kStackPointer; ++i) {
    const auto instruction = decode(code.from(path.next));
    if (!instruction || instruction->kind == Kind::kCall || !path.run(*instruction)) break;
  }
  return path.frame_pointer.base != kStackPointer && path.stack_pointer.offset < 0;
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
