// The tree that the parser makes of a script. The checker fills in its types and replaces its names with numbers, and
// the evaluator then walks that same tree.
//
// Every value is 64 bits: an integer, the number of a string, or a handle to a stack. Types are known before the run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace stipple::probes {

struct Position {
  std::string_view script;  // Its name in messages.
  uint32_t line = 1;
  uint32_t column = 1;

  std::string text() const { return fmt::format("{}: line {}, column {}", script, line, column); }
};

class ScriptError : public Error {
 public:
  template <class... Args>
  ScriptError(const Position& position, fmt::format_string<Args...> format, Args&&... args)
      : Error("{}: {}", position.text(), fmt::format(format, std::forward<Args>(args)...)) {}
};

struct Type {
  enum class Kind : uint8_t { kNothing, kInteger, kString, kStack };

  Kind kind = Kind::kNothing;
  uint8_t size = 8;  // Of an integer, in bytes. It sets the width of its column.
  bool is_unsigned = false;

  // "an integer", "a string" and so on.
  std::string_view name() const;
  // Cuts an integer down to this type, as a cast does.
  int64_t narrow(int64_t value) const;
};
constexpr Type kIntType{Type::Kind::kInteger, 4};
constexpr Type kLongType{Type::Kind::kInteger, 8};
constexpr Type kUnsignedLongType{Type::Kind::kInteger, 8, true};
constexpr Type kStringType{Type::Kind::kString};
constexpr Type kStackType{Type::Kind::kStack};

enum class Storage : uint8_t { kGlobal, kThread, kClause };

enum class Operation : uint8_t {
  kConstant,
  kVariable,     // The operands are its keys.
  kBuiltin,      // Only after checking.
  kAggregation,  // The operands are its keys.
  kAggregate,    // Only after checking: an aggregation, then the value and the increment if there are any.
  kCall,
  kCast,
  kChoice,  // Both ?: and if.
  kBlock,
  kAssign,
  kUpdate,      // As in x += 2 and ++x.
  kPostUpdate,  // As in x++.
  kLogicalAnd,
  kLogicalOr,
  kLogicalXor,
  kEqual,
  kUnequal,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kBitXor,
};

constexpr bool is_comparison(Operation operation) {
  return operation >= Operation::kEqual && operation <= Operation::kGreaterOrEqual;
}

// The result of a binary operation on integers, which wraps around. Nothing for a division by zero.
std::optional<int64_t> calculate(Operation operation, int64_t left, int64_t right, bool is_unsigned);

struct Expression {
  Operation operation = Operation::kConstant;
  Position position;
  std::vector<Expression> operands;
  std::string text;  // A name, or the contents of a string.
  Type type;
  // The value of a constant; after checking also the number of a variable, built-in, aggregation or function.
  int64_t number = 0;
  Storage storage = Storage::kGlobal;
  Operation update = Operation::kAdd;
  bool is_unsigned = false;  // The operands are compared, divided or shifted without a sign.
  uint32_t height = 1;
};

}  // namespace stipple::probes
