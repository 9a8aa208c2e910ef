#include "unwind/walk.h"

#include <algorithm>

#include "unwind/expression.h"
#include "unwind/stack_copy.h"

namespace stipple {
namespace {

// No copy by the kernel is larger: a perf record's size has 16 bits. That of a stopped thread may be.
constexpr uint64_t kLargestWindow = 1 << 16;
constexpr uint64_t kLargestSignalFrame = 32 << 10;  // With the registers of AMX, it is a third of this.
constexpr Rule kFrameRecord{16, -8, -16, Rule::Kind::kFromFramePointer, true};

class Walk {
 public:
  // A thorough walk recovers every register in every frame. The usual one follows only what a Rule moves.
  Walk(const Architecture& architecture, const Registers& registers, const UserState& state, CodeMap& code,
       std::span<const uint64_t> chain, bool thorough)
      : architecture_(architecture),
        registers_(registers),
        stack_(registers.values[architecture.stack_pointer], state.stack, architecture.word_size),
        filled_window_(state.stack_filled_window),
        code_(code),
        chain_(chain),
        first_record_(registers.values[architecture.frame_pointer]),
        thorough_(thorough) {}

  std::optional<Counter> run(std::vector<FrameId>& frames) {
    bool unproven = false;
    while (true) {
      if (in_call_ && !unproven && !on_other_stack_ && !thorough_) follow_plain_calls(frames);
      const RuntimeAddress address =
          in_call_ ? ReturnAddress{registers_.pc}.call_site() : RuntimeAddress(registers_.pc);
      const Site* site = code_.site_at(address, in_call_);
      if (site == nullptr && in_call_ && architecture_.has_link_register && strip_wide_signature()) {
        unproven = true;
        continue;
      }
      if (site == nullptr) return unproven ? Counter::kCutNoRule : Counter::kCutUnmapped;
      const auto [frame, rule] = *site;
      if (unproven && rule.kind != Rule::Kind::kSignal && !code_.may_follow_call({registers_.pc})) {
        return Counter::kCutNoRule;
      }
      frames.push_back(frame);
      if (rule.kind == Rule::Kind::kRoot) return std::nullopt;
      if (!in_call_ && architecture_.has_link_register && is_new_thread(rule)) return std::nullopt;
      if (on_other_stack_) return Counter::kCutOtherStack;
      if (rule.kind >= Rule::Kind::kNone) [[unlikely]] {
        if (!step_in_runtime(rule.kind, frames.back())) return finish(rule.kind, frames);
        in_call_ = unproven = true;
        continue;
      }
      if (stack_pointer_is_bound_ && !recover_stack_pointer(rule)) return Counter::kCutNoRule;
      const bool general = rule.kind >= Rule::Kind::kGeneral || (thorough_ && has_frame_rules(rule, address));
      if (!(general ? step(code_.frame_rules_at(address, in_call_), rule.kind == Rule::Kind::kSignal) : step(rule))) {
        return cause_of_failure(rule);
      }
      registers_.pc &= architecture_.code_address_mask;
      in_call_ = rule.kind != Rule::Kind::kSignal;
      unproven = rule.inferred || stack_pointer_is_bound_;
      stack_pointer_is_bound_ = architecture_.has_link_register && rule.inferred && !rule.measured;
    }
  }

  // Whether the walk may have failed for want of a register that it did not follow.
  bool lacked_register() const { return lacked_register_; }

 private:
  uint64_t stack_pointer() const { return registers_.values[architecture_.stack_pointer]; }

  // Does what run() would for as long as the frames are known and plain, with all its state in machine registers.
  void follow_plain_calls(std::vector<FrameId>& frames) {
    const Bytes stack = stack_.bytes();
    if (architecture_.word_size != 8 || stack.size() < 8 || !registers_.has(architecture_.frame_pointer)) return;
    const uint64_t start = stack_.start();
    const uint64_t last_word = stack.size() - 8;
    const uint64_t mask = architecture_.code_address_mask;
    uint64_t pc = registers_.pc;
    uint64_t top = stack_pointer();
    uint64_t record = registers_.values[architecture_.frame_pointer];
    for (KnownCalls calls;;) {
      const RuntimeAddress call = ReturnAddress{pc}.call_site();
      if (call - calls.start >= calls.size) calls = code_.calls_around(call);
      const PlainSite* site = calls.size != 0 ? calls.sites->find_plain(calls.offset + (call - calls.start)) : nullptr;
      if (site == nullptr) break;
      const uint64_t cfa = (site->from_frame_pointer ? record : top) + site->cfa_offset;
      const uint64_t return_place = cfa - start + site->return_offset;
      // Half of all functions save the frame pointer, so a branch on that would often be guessed wrong.
      const uint64_t saves = site->frame_pointer_offset != 0 ? UINT64_MAX : 0;
      const uint64_t record_place = (cfa - start + site->frame_pointer_offset) & saves;
      if (cfa <= top || return_place > last_word || record_place > last_word) break;
      pc = ByteReader(stack.subspan(return_place, 8)).u64() & mask;
      record = (ByteReader(stack.subspan(record_place, 8)).u64() & saves) | (record & ~saves);
      top = cfa;
      frames.push_back(site->frame);
    }
    if (top == stack_pointer()) return;
    registers_.pc = pc;
    registers_.known = 0;
    registers_.set(architecture_.stack_pointer, top);
    registers_.set(architecture_.frame_pointer, record);
  }

  // An address that is so far above the stack pointer is on another stack.
  uint64_t far_above() const { return std::max(stack_.end() - stack_.start(), kLargestWindow) + 15 * kLargestWindow; }

  // Only an interrupted function can have no stack of its own.
  bool rises(uint64_t cfa) const { return cfa > stack_pointer() || (cfa == stack_pointer() && !in_call_); }

  // In an epilogue, rules still point at the slot of a register that was popped. The copy does not reach down there,
  // and the register already holds its value.
  bool was_popped(uint64_t slot) const { return !in_call_ && slot < stack_pointer(); }

  // For a thread's first instructions, the tables do not say that nothing called them. A process starts with its
  // registers cleared.
  bool is_new_thread(const Rule& rule) const {
    const auto is_zero = [&](uint8_t number) { return registers_.has(number) && registers_.values[number] == 0; };
    if (rule.root_if_result_is_zero) return is_zero(0);
    return rule == Rule{.kind = Rule::Kind::kFromStackPointer} && is_zero(architecture_.return_column) &&
           is_zero(architecture_.frame_pointer);
  }

  // A kernel with fewer than 48 address bits signs return addresses in the others, too. True if it was such a one.
  bool strip_wide_signature() {
    for (const int bits : {47, 42, 39, 36}) {
      const ReturnAddress stripped{registers_.pc & ((uint64_t{1} << bits) - 1)};
      if (stack_.start() >> bits != 0) break;
      if (code_.site_at(stripped.call_site(), true) == nullptr) continue;
      registers_.pc = stripped.value;
      return true;
    }
    return false;
  }

  // On arm64 a frame record may lie anywhere in its frame, so following one gives only a lower bound for the caller's
  // stack pointer. If the caller has a record of its own, the frame pointer says where its frame is.
  bool recover_stack_pointer(const Rule& rule) {
    if (rule.kind == Rule::Kind::kFromFramePointer) return true;
    const uint64_t record = registers_.values[architecture_.frame_pointer];
    if (rule.kind != Rule::Kind::kFromStackPointer || rule.return_offset != rule.frame_pointer_offset + 8) return false;
    const uint64_t exact = record - rule.frame_pointer_offset - rule.cfa_offset;
    if (exact < stack_pointer()) return false;
    registers_.set(architecture_.stack_pointer, exact);
    return true;
  }

  // glibc's table for its lazy resolver on arm64 leaves out what the PLT pushed, and so puts the return address above
  // the frame. It is the frame's last word.
  bool understates_frame(const Rule& rule) const { return rule.return_offset > 0 && architecture_.has_link_register; }

  bool has_frame_rules(const Rule& rule, RuntimeAddress address) {
    return !rule.inferred && !understates_frame(rule) && code_.frame_rules_at(address, in_call_) != nullptr;
  }

  // The frames of Go, V8 and HotSpot on x86-64 that a plain rule cannot describe. `frame` is the one that is left.
  [[gnu::noinline]] bool step_in_runtime(Rule::Kind kind, FrameId& frame) {
    if (kind == Rule::Kind::kMayBeFrameless) {
      const auto top = stack_.word_at(stack_pointer());
      return step(top && code_.may_follow_call({*top}) ? Rule{8, -8, 0, Rule::Kind::kFromStackPointer} : kFrameRecord);
    }
    if (kind != Rule::Kind::kInterpreted) return kind == Rule::Kind::kSwitchesStack && step(kFrameRecord);
    const uint64_t record = registers_.values[architecture_.frame_pointer];
    const auto callers_top = stack_.word_at(record - 8);
    if (!callers_top || *callers_top < record + 16 || *callers_top - record > kLargestWindow) return false;
    const auto method = stack_.word_at(record - 24);
    if (!step(kFrameRecord)) return false;
    if (method) frame = code_.interpreted_frame(*method).value_or(frame);
    // The interpreter lengthens its caller's frame to make room for arguments and locals.
    registers_.set(architecture_.stack_pointer, *callers_top);
    return true;
  }

  // Ends the walk at a frame from which the copy does not lead on.
  [[gnu::noinline]] std::optional<Counter> finish(Rule::Kind kind, std::vector<FrameId>& frames) {
    switch (kind) {
      case Rule::Kind::kContextStart:
        return std::nullopt;
      case Rule::Kind::kNone:
        return Counter::kCutNoRule;
      case Rule::Kind::kNoBinary:
        return Counter::kCutNoBinary;
      case Rule::Kind::kSwitchesStack:
        return follow_chain(frames) ? std::nullopt : std::optional(Counter::kCutOtherStack);
      case Rule::Kind::kLeftStack:
        return Counter::kCutOtherStack;
      default:
        return cause_of_failure(kFrameRecord);
    }
  }

  // The kernel's chain runs on across stacks. It counts only if the copy shows that it went through the present frame
  // record, which it does not if some function on the way used the register for something else.
  bool follow_chain(std::vector<FrameId>& frames) {
    if (!registers_.has(architecture_.frame_pointer)) return false;
    size_t next = 1;
    for (uint64_t record = first_record_; record != registers_.values[architecture_.frame_pointer]; ++next) {
      const auto saved = stack_.word_at(record);
      if (!saved || next >= chain_.size()) return false;
      record = *saved;
    }
    for (; next < chain_.size(); ++next) {
      const Site* site = code_.site_at(ReturnAddress{chain_[next]}.call_site(), true);
      if (site == nullptr) return false;
      frames.push_back(site->frame);
      if (!site->rule.chained) return site->rule.kind == Rule::Kind::kRoot;
    }
    return false;
  }

  [[gnu::always_inline]] bool step(const Rule& rule) {
    const uint8_t frame_pointer = architecture_.frame_pointer;
    const uint8_t base = rule.kind == Rule::Kind::kFromStackPointer ? architecture_.stack_pointer : frame_pointer;
    const uint64_t cfa = registers_.values[base] + rule.cfa_offset;
    const uint64_t top = understates_frame(rule) ? cfa + rule.return_offset + architecture_.word_size : cfa;
    if (!registers_.has(base) || !rises(top)) return false;
    if (rule.return_offset != 0 && !(understates_frame(rule) && was_popped(cfa + rule.return_offset))) {
      const auto saved = stack_.word_at(cfa + rule.return_offset);
      if (!saved) return false;
      registers_.pc = *saved;
    } else {
      if (!registers_.has(architecture_.return_column)) return false;
      registers_.pc = registers_.values[architecture_.return_column];
    }
    if (const uint64_t slot = cfa + rule.frame_pointer_offset; slot != cfa && !was_popped(slot)) {
      const auto saved = stack_.word_at(slot);
      if (!saved) return false;
      registers_.set(frame_pointer, *saved);
    }
    registers_.known &= 1U << frame_pointer;
    registers_.set(architecture_.stack_pointer, top);
    return true;
  }

  bool step(const FrameRules* rules, bool signal) {
    lacked_register_ = !thorough_ && in_call_;
    if (rules == nullptr) return false;
    const auto cfa = evaluate(rules->cfa, architecture_, registers_, 0, stack_);
    if (!cfa || (!signal && !rises(cfa->number))) return false;

    Registers caller = registers_;
    caller.known &= architecture_.callee_saved;
    caller.set(architecture_.stack_pointer, cfa->number);
    for (const auto& [number, expression] : rules->registers) {
      if (number >= kRegisterCount) continue;
      if (const auto value = recover(number, expression, cfa->number)) {
        caller.set(number, *value);
      } else {
        caller.known &= ~(1U << number);
      }
    }
    const auto pc = recover(architecture_.return_column, rules->return_address, cfa->number);
    if (!pc || !caller.has(architecture_.stack_pointer)) return false;
    caller.pc = *pc;

    // A signal may have arrived on another stack, and longjmp and swapcontext leave for one.
    const uint64_t next = caller.values[architecture_.stack_pointer];
    const bool skips_stack = signal && next >= stack_.end() && next - stack_pointer() > kLargestSignalFrame;
    on_other_stack_ = !rises(next) || next - stack_.start() > far_above() || skips_stack;
    // Rules that read no memory could otherwise go round for ever.
    if (++general_steps_ > far_above() / 8) return false;
    registers_ = caller;
    lacked_register_ = false;
    return true;
  }

  std::optional<uint64_t> recover(uint8_t number, const Expression& expression, uint64_t cfa) {
    const auto current = registers_.has(number) ? std::optional(registers_.values[number]) : std::nullopt;
    if (expression.empty()) return current;
    const auto location = evaluate(expression, architecture_, registers_, cfa, stack_);
    if (!location) return std::nullopt;
    if (location->is_value) return location->number;
    return was_popped(location->number) ? current : stack_.word_at(location->number);
  }

  Counter cause_of_failure(const Rule& rule) const {
    const uint64_t depth = stack_.missed() - stack_.start();
    // A frame pointer that leads far from the stack was none.
    const bool trusted = !rule.inferred || rule.kind == Rule::Kind::kFromStackPointer || depth < far_above();
    if (stack_.missed() < stack_.start() || stack_.missed() == 0 || !trusted) {
      return rule.inferred ? Counter::kCutNoRule : Counter::kCutBadRule;
    }
    return filled_window_ || depth >= kLargestWindow ? Counter::kCutWindow : Counter::kCutUntouchedPage;
  }

  const Architecture& architecture_;
  Registers registers_;
  StackCopy stack_;
  bool filled_window_;
  CodeMap& code_;
  std::span<const uint64_t> chain_;
  uint64_t first_record_;  // Where `chain_` starts.
  bool thorough_;
  bool in_call_ = false;  // The program counter is a return address.
  bool on_other_stack_ = false;
  bool stack_pointer_is_bound_ = false;  // It may be too low.
  bool lacked_register_ = false;
  uint64_t general_steps_ = 0;
};

}  // namespace

std::optional<Counter> walk_stack(const Architecture& architecture, const Registers& registers, const UserState& state,
                                  CodeMap& code, std::vector<FrameId>& frames, std::span<const uint64_t> chain) {
  const size_t before = frames.size();
  Walk quick(architecture, registers, state, code, chain, false);
  const auto cut = quick.run(frames);
  if (!cut || !quick.lacked_register()) return cut;
  frames.resize(before);
  return Walk(architecture, registers, state, code, chain, true).run(frames);
}

}  // namespace stipple
