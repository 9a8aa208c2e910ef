#include "unwind/expression.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace stipple {
namespace {

constexpr int kStepLimit = 256;

std::optional<uint64_t> binary_operation(uint8_t code, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left);
  const auto signed_right = static_cast<int64_t>(right);
  // clang-format off
  switch (code) {
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_shr: return right < 64 ? left >> right : 0;
    case DW_OP_shra: return signed_left >> std::min<uint64_t>(right, 63);
    case DW_OP_eq: return left == right;
    case DW_OP_ne: return left != right;
    case DW_OP_ge: return signed_left >= signed_right;
    case DW_OP_gt: return signed_left > signed_right;
    case DW_OP_le: return signed_left <= signed_right;
    case DW_OP_lt: return signed_left < signed_right;
    default: return std::nullopt;
  }
  // clang-format on
}

class Machine {
 public:
  Machine(const Architecture& architecture, const Registers& registers, uint64_t cfa, StackCopy& memory)
      : architecture_(architecture), registers_(registers), cfa_(cfa), memory_(memory) {}

  std::optional<Location> run(const Expression& expression) {
    auto next = expression.begin();
    for (int steps = 0; next != expression.end() && !failed_; ++steps) {
      if (steps == kStepLimit) return std::nullopt;
      const Operation& operation = *next++;
      if (operation.code != DW_OP_skip && operation.code != DW_OP_bra) {
        apply(operation);
      } else if (operation.code == DW_OP_skip || pop() != 0) {
        const uint64_t target = operation.position + 3 + static_cast<int16_t>(operation.first);
        // libdw gives the operation that it puts in front the position -1.
        next = std::find_if(expression.begin(), expression.end(), [&](const Operation& candidate) {
          return candidate.position >= target && candidate.position != UINT64_MAX;
        });
      }
    }
    const uint64_t result = pop();
    if (failed_) return std::nullopt;
    return Location{architecture_.word_size == 4 ? result & UINT32_MAX : result, is_value_};
  }

 private:
  void push(std::optional<uint64_t> value) {
    failed_ = failed_ || !value || depth_ == values_.size();
    if (!failed_) values_[depth_++] = *value;
  }
  uint64_t pop() {
    failed_ = failed_ || depth_ == 0;
    return failed_ ? 0 : values_[--depth_];
  }
  void pick(uint64_t index) { push(index < depth_ ? std::optional(values_[depth_ - 1 - index]) : std::nullopt); }
  void push_register(uint64_t number, uint64_t offset) {
    if (number == architecture_.return_column && !architecture_.has_link_register) return push(registers_.pc + offset);
    push(registers_.has(number) ? std::optional(registers_.values[number] + offset) : std::nullopt);
  }

  void apply(const Operation& operation) {
    const uint8_t code = operation.code;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return push(code - DW_OP_lit0);
    if (code >= DW_OP_const1u && code <= DW_OP_consts) return push(operation.first);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) return push_register(code - DW_OP_breg0, operation.first);
    switch (code) {
      case DW_OP_bregx:
        return push_register(operation.first, operation.second);
      case DW_OP_regx:
        is_value_ = true;
        return push_register(operation.first, 0);
      case DW_OP_stack_value:
        is_value_ = true;
        return;
      case DW_OP_call_frame_cfa:
        return push(cfa_);
      case DW_OP_plus_uconst:
        return push(pop() + operation.first);
      case DW_OP_deref:
        return push(memory_.word_at(pop()));
      case DW_OP_neg:
        return push(0 - pop());
      case DW_OP_not:
        return push(~pop());
      case DW_OP_dup:
        return pick(0);
      case DW_OP_over:
        return pick(1);
      case DW_OP_pick:
        return pick(operation.first);
      case DW_OP_drop:
        pop();
        return;
      case DW_OP_nop:
        return;
      default:
        break;
    }
    const uint64_t right = pop();
    const uint64_t left = pop();
    if (code != DW_OP_swap) return push(binary_operation(code, left, right));
    push(right);
    push(left);
  }

  const Architecture& architecture_;
  const Registers& registers_;
  uint64_t cfa_;
  StackCopy& memory_;
  std::array<uint64_t, 16> values_{};
  size_t depth_ = 0;
  bool is_value_ = false;
  bool failed_ = false;
};

}  // namespace

std::optional<Location> evaluate(const Expression& expression, const Architecture& architecture,
                                 const Registers& registers, uint64_t cfa, StackCopy& stack) {
  return Machine(architecture, registers, cfa, stack).run(expression);
}

}  // namespace stipple
