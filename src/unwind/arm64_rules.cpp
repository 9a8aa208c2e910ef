#include "unwind/arm64_rules.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "binary/plt.h"
#include "unwind/arm64_instruction.h"

namespace stipple::arm64 {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kInstructionLimit = 2048;
constexpr uint8_t kLastScratchRegister = 18;
constexpr uint32_t kChooseSigreturn = 0xd2801168;  // mov x8, #139

// A register's value in terms of the registers at the start of the search.
struct Value {
  static constexpr uint8_t kZero = kNoRegister + 1;

  uint8_t base = kNoRegister;  // kNoRegister if nothing is known, kZero for a constant.
  bool loaded = false;         // It is the word stored at base + offset.
  int64_t offset = 0;

  bool is_in_frame() const { return !loaded && (base == kStackPointer || base == kFramePointer); }
  Value plus(int64_t bytes) const {
    if (bytes == 0) return *this;
    return base == kNoRegister || loaded ? Value{} : Value{base, false, offset + bytes};
  }
  bool operator==(const Value&) const = default;
};

struct Path {
  LinkAddress next;
  std::array<Value, kNoRegister + 1> registers{};
  std::vector<std::pair<Value, Value>> stores{};  // Slots of the frame, and what this path put there.

  explicit Path(LinkAddress start) : next(start) {
    for (const uint8_t number : {kFramePointer, kLinkRegister, kStackPointer}) registers[number] = {number};
  }

  void set(uint8_t number, Value value) {
    if (number != kNoRegister) registers[number] = value;
  }

  void apply(const Instruction& instruction) {
    const auto [first, second] = instruction.registers;
    const Value base = registers[instruction.base];
    switch (instruction.kind) {
      case Kind::kConstant:
        return set(first, {Value::kZero, false, instruction.number});
      case Kind::kAdd:
        return set(first, base.plus(instruction.number));
      case Kind::kAddRegister:
        if (registers[second].base != Value::kZero) return set(first, {});
        return set(first, base.plus(instruction.number * static_cast<int32_t>(registers[second].offset)));
      case Kind::kLoad:
      case Kind::kStore:
        transfer(instruction.kind, first, base.plus(instruction.number));
        transfer(instruction.kind, second, base.plus(instruction.number + 8));
        if (instruction.write_back != 0) set(instruction.base, base.plus(instruction.write_back));
        return;
      case Kind::kCall:
        std::fill_n(registers.begin(), kLastScratchRegister + 1, Value{});
        return set(kLinkRegister, {});
      default:
        set(first, {});
        return set(second, {});
    }
  }

  void transfer(Kind kind, uint8_t number, Value slot) {
    if (number == kNoRegister) return;
    const auto stored = std::ranges::find(stores, slot, &std::pair<Value, Value>::first);
    if (kind == Kind::kLoad) {
      if (!slot.is_in_frame()) return set(number, {});
      set(number, stored != stores.end() ? stored->second : Value{slot.base, true, slot.offset});
    } else if (stored != stores.end()) {
      stored->second = registers[number];
    } else if (slot.is_in_frame()) {
      stores.emplace_back(slot, registers[number]);
    }
  }
};

// Slots are counted from the CFA, and are 0 for a register that still holds its value.
std::optional<Rule> make_rule(uint8_t base, int64_t cfa, std::optional<int64_t> return_slot,
                              std::optional<int64_t> frame_pointer_slot) {
  for (const auto& slot : {return_slot, frame_pointer_slot}) {
    if (!slot || *slot > 0 || !std::in_range<int16_t>(*slot)) return std::nullopt;
  }
  if (cfa < 0 || !std::in_range<int32_t>(cfa)) return std::nullopt;
  return Rule{.cfa_offset = static_cast<int32_t>(cfa),
              .return_offset = static_cast<int16_t>(*return_slot),
              .frame_pointer_offset = static_cast<int16_t>(*frame_pointer_slot),
              .kind = base == kStackPointer ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer,
              .inferred = true,
              .measured = true};
}

// The rule for the start of a path that is about to return.
std::optional<Rule> rule_at_start(const Path& path) {
  const Value cfa = path.registers[kStackPointer];
  const auto slot_of = [&](uint8_t number) -> std::optional<int64_t> {
    const Value value = path.registers[number];
    if (value == Value{number}) return 0;
    if (!value.loaded || value.base != cfa.base || value.offset == cfa.offset) return std::nullopt;
    return value.offset - cfa.offset;
  };
  if (!cfa.is_in_frame()) return std::nullopt;
  return make_rule(cfa.base, cfa.offset, slot_of(kLinkRegister), slot_of(kFramePointer));
}

// The rule for the end of a path that began with its function, where the stack pointer was the CFA.
std::optional<Rule> rule_at_end(const Path& path) {
  const auto slot_of = [&](uint8_t number) -> std::optional<int64_t> {
    if (path.registers[number] == Value{number}) return 0;
    for (const auto& [slot, value] : path.stores) {
      if (slot.base == kStackPointer && slot.offset < 0 && value == Value{number}) return slot.offset;
    }
    return std::nullopt;
  };
  // The frame pointer comes first, because it holds also after an alloca on another path.
  for (const uint8_t base : {kFramePointer, kStackPointer}) {
    const Value value = path.registers[base];
    if (value.base != kStackPointer || value.loaded) continue;
    // Code without frame pointers may keep any address in that register, and step it in a loop.
    if (base == kFramePointer && slot_of(kFramePointer) != value.offset) continue;
    return make_rule(base, -value.offset, slot_of(kLinkRegister), slot_of(kFramePointer));
  }
  return std::nullopt;
}

// 0, which is no instruction, if there is no code.
uint32_t word_at(const CodeView& code, LinkAddress address) {
  const Bytes bytes = code.from(address);
  return bytes.size() >= 4 ? ByteReader(bytes).u32() : 0;
}

// Follows every path until `judge` finds a rule. It is shown each path, and whether that leaves its function there.
template <class Judge>
std::optional<Rule> search(const CodeView& code, Path path, Judge judge) {
  std::vector<Path> waiting{std::move(path)};
  absl::flat_hash_set<uint64_t> seen;
  while (!waiting.empty()) {
    path = std::move(waiting.back());
    waiting.pop_back();
    while (seen.size() < kInstructionLimit && seen.insert(path.next.value).second) {
      const Instruction instruction = decode(word_at(code, path.next));
      const Kind kind = instruction.kind;
      const LinkAddress target = path.next + instruction.number;
      const bool leaves = kind == Kind::kReturn || (kind == Kind::kJump && code.is_stub(target));
      if (const auto rule = judge(path, leaves)) return rule;
      if (leaves || kind == Kind::kDeadEnd) break;
      if (kind == Kind::kSystemCall && word_at(code, path.next - 4) == kChooseSigreturn) break;
      if (kind == Kind::kBranch) waiting.emplace_back(path).next = target;
      path.apply(instruction);
      path.next = kind == Kind::kJump ? target : path.next + 4;
    }
  }
  return std::nullopt;
}

// A stub only jumps. The one that calls the lazy resolver, which comes first, pushes two words before that.
Rule stub_rule(const CodeView& code, const ElfSection& section, LinkAddress address) {
  constexpr uint32_t kPush = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
  constexpr uint64_t kResolverStubSize = 32;
  const auto pushed_at = [&](LinkAddress at) { return at < address && word_at(code, at) == kPush; };
  const bool pushed =
      address - section.address < kResolverStubSize && (pushed_at(section.address) || pushed_at(section.address + 4));
  return *make_rule(kStackPointer, pushed ? 16 : 0, 0, 0);
}

// Whether `address` is between a system call and the branch that takes a new thread to its outermost function.
bool parts_from_new_thread(const CodeView& code, LinkAddress address, const Tables& tables) {
  constexpr uint32_t kTestResult = 0xf100001f;  // cmp x0, #0
  const LinkAddress at = word_at(code, address) == kTestResult ? address + 4 : address;
  const LinkAddress call = word_at(code, at - 4) == kTestResult ? at - 8 : at - 4;
  const Instruction branch = decode(word_at(code, at));
  if (branch.kind != Kind::kBranch || decode(word_at(code, call)).kind != Kind::kSystemCall) return false;
  return tables(at + branch.number).value_or(Rule{}).kind == Rule::Kind::kRoot;
}

// In a prologue or an epilogue that a table passes over, it is wrong about whether the return address is saved.
bool contradicts(const Rule& found, const Rule& from_table) {
  if (found.return_offset == 0 && from_table.return_offset != 0) return true;
  return from_table.return_offset == 0 && from_table.kind == found.kind && from_table.cfa_offset != found.cfa_offset;
}

}  // namespace

std::optional<Rule> search_return(const CodeView& code, LinkAddress next, bool after_call) {
  Path start(next);
  if (after_call) start.apply({Kind::kCall});
  return search(code, start, [](const Path& path, bool leaves) { return leaves ? rule_at_start(path) : std::nullopt; });
}

std::optional<Rule> search_from_start(const CodeView& code, LinkAddress start, LinkAddress next, bool after_call) {
  // What follows a call that never returns may be the target of a branch, with another frame.
  const LinkAddress wanted = after_call ? next - 4 : next;
  return search(code, Path(start), [&](const Path& path, bool /*leaves*/) -> std::optional<Rule> {
    if (path.next != wanted) return std::nullopt;
    Path arrived = path;
    if (after_call) arrived.apply({Kind::kCall});
    return rule_at_end(arrived);
  });
}

std::optional<Rule> complete_rule(Binary& binary, LinkAddress address, const Tables& tables) {
  const ElfFile& file = binary.file();
  const CodeView code{[&](LinkAddress from) { return file.loaded_from(from); },
                      [&](LinkAddress target) { return find_plt_section(file, target) != nullptr; }};
  const bool after_call = address.value % 4 != 0;
  const LinkAddress next = address + after_call;
  if (auto from_table = tables(address)) {
    if (after_call || from_table->kind >= Rule::Kind::kGeneral) return from_table;
    from_table->root_if_result_is_zero = parts_from_new_thread(code, address, tables);
    const auto found = search_return(code, next, false);
    return found && contradicts(*found, *from_table) ? found : from_table;
  }
  if (const ElfSection* section = find_plt_section(file, address)) return stub_rule(code, *section, address);
  if (const auto rule = search_return(code, next, after_call)) return rule;
  const auto symbol = binary.find_symbol(address);
  // A label, or a part that the compiler split off, is entered with a frame in place.
  if (!symbol || !symbol->sized || symbol->name.find(".cold") != std::string_view::npos) return std::nullopt;
  return search_from_start(code, symbol->start, next, after_call);
}

}  // namespace stipple::arm64
