#include "probes/expression.h"

#include <array>

namespace stipple::probes {

std::string_view Type::name() const {
  constexpr auto kNames = std::to_array<std::string_view>({"an action", "an integer", "a string", "a stack"});
  return kNames[static_cast<size_t>(kind)];
}

int64_t Type::narrow(int64_t value) const {
  const int spare = 64 - 8 * size;
  const uint64_t shifted = static_cast<uint64_t>(value) << spare;
  return is_unsigned ? static_cast<int64_t>(shifted >> spare) : static_cast<int64_t>(shifted) >> spare;
}

std::optional<int64_t> calculate(Operation operation, int64_t left, int64_t right, bool is_unsigned) {
  using enum Operation;
  const uint64_t a = left;
  const uint64_t b = right;
  const bool less = is_unsigned ? a < b : left < right;
  if ((operation == kDivide || operation == kRemainder) && b == 0) return std::nullopt;
  // clang-format off
  switch (operation) {
    case kLogicalAnd: return a != 0 && b != 0;
    case kLogicalOr: return a != 0 || b != 0;
    case kLogicalXor: return (a != 0) != (b != 0);
    case kEqual: return a == b;
    case kUnequal: return a != b;
    case kLess: return less;
    case kLessOrEqual: return less || a == b;
    case kGreater: return !less && a != b;
    case kGreaterOrEqual: return !less;
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    // The processor traps when the lowest number is divided by -1.
    case kDivide: return is_unsigned ? a / b : right == -1 ? 0 - a : left / right;
    case kRemainder: return is_unsigned ? a % b : right == -1 ? 0 : left % right;
    case kShiftLeft: return a << (b & 63);
    case kShiftRight: return is_unsigned ? a >> (b & 63) : left >> (b & 63);
    case kBitAnd: return a & b;
    case kBitOr: return a | b;
    default: return a ^ b;
  }
  // clang-format on
}

}  // namespace stipple::probes
