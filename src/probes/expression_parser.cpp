#include "probes/expression_parser.h"

#include <algorithm>
#include <array>

namespace stipple::probes {
namespace {

using enum Operation;

// Parsing, checking and evaluating all recurse, so a script must not be able to choose how far.
constexpr uint32_t kDeepestNesting = 200;

struct BinaryOperator {
  std::string_view symbol;
  Operation operation;
  int precedence;
};
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({{"||", kLogicalOr, 1},
                                                                 {"^^", kLogicalXor, 2},
                                                                 {"&&", kLogicalAnd, 3},
                                                                 {"|", kBitOr, 4},
                                                                 {"^", kBitXor, 5},
                                                                 {"&", kBitAnd, 6},
                                                                 {"==", kEqual, 7},
                                                                 {"!=", kUnequal, 7},
                                                                 {"<", kLess, 8},
                                                                 {"<=", kLessOrEqual, 8},
                                                                 {">", kGreater, 8},
                                                                 {">=", kGreaterOrEqual, 8},
                                                                 {"<<", kShiftLeft, 9},
                                                                 {">>", kShiftRight, 9},
                                                                 {"+", kAdd, 10},
                                                                 {"-", kSubtract, 10},
                                                                 {"*", kMultiply, 11},
                                                                 {"/", kDivide, 11},
                                                                 {"%", kRemainder, 11}});

struct TypeName {
  std::string_view name;
  uint8_t size;
  bool is_unsigned = false;
};
constexpr auto kTypeNames =
    std::to_array<TypeName>({{"char", 1},           {"short", 2},          {"int", 4},
                             {"long", 8},           {"signed", 4},         {"unsigned", 4, true},
                             {"int8_t", 1},         {"int16_t", 2},        {"int32_t", 4},
                             {"int64_t", 8},        {"uint8_t", 1, true},  {"uint16_t", 2, true},
                             {"uint32_t", 4, true}, {"uint64_t", 8, true}, {"uintptr_t", 8, true},
                             {"intptr_t", 8},       {"size_t", 8, true},   {"ssize_t", 8},
                             {"uint_t", 4, true},   {"ulong_t", 8, true},  {"pid_t", 4},
                             {"id_t", 4},           {"uid_t", 4, true},    {"gid_t", 4, true},
                             {"hrtime_t", 8}});

constexpr auto kUnsupportedWords =
    std::to_array<std::string_view>({"for", "while", "do", "switch", "goto", "return", "break", "continue", "sizeof",
                                     "offsetof", "xlate", "struct", "union", "float", "double", "void"});

const BinaryOperator* find_operator(std::string_view symbol) {
  const auto* found = std::ranges::find(kBinaryOperators, symbol, &BinaryOperator::symbol);
  return found == kBinaryOperators.end() ? nullptr : found;
}

void add_operand(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  if (parent.height > kDeepestNesting) throw ScriptError(parent.position, "this is nested too deeply");
  parent.operands.push_back(std::move(operand));
}

template <class... Operands>
Expression make(Operation operation, const Token& token, Operands&&... operands) {
  Expression expression{.operation = operation, .position = token.position, .text = token.text};
  (add_operand(expression, std::forward<Operands>(operands)), ...);
  return expression;
}

Expression constant(const Token& token, int64_t number, Type type = kIntType) {
  return {.position = token.position, .text = token.text, .type = type, .number = number};
}

Expression cast(const Token& token, Type type, Expression operand) {
  Expression expression = make(kCast, token, std::move(operand));
  expression.type = type;
  return expression;
}

Expression step(Operation operation, const Token& token, Expression variable) {
  Expression expression = make(operation, token, std::move(variable), constant(token, 1));
  expression.update = token.is("++") ? kAdd : kSubtract;
  return expression;
}

// One for each level of nesting.
class Parser {
 public:
  explicit Parser(Lexer& lexer, uint32_t depth = 0) : lexer_(lexer), depth_(depth) {
    if (depth > kDeepestNesting) throw ScriptError(lexer.position(), "this is nested too deeply");
  }

  Expression block() {
    Expression block = make(kBlock, lexer_.peek());
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (!lexer_.accept(";")) add_operand(block, deeper().statement());
    }
    return block;
  }

  Expression assignment() {
    Expression left = choice();
    const Token token = lexer_.peek();
    if (token.kind != Token::Kind::kSymbol || !token.text.ends_with('=')) return left;
    lexer_.next();
    const BinaryOperator* update = find_operator(token.text.substr(0, token.text.size() - 1));
    Expression result = make(update != nullptr ? kUpdate : kAssign, token, std::move(left), deeper().assignment());
    if (update != nullptr) result.update = update->operation;
    return result;
  }

 private:
  Parser deeper() { return Parser(lexer_, depth_ + 1); }

  Expression statement() {
    const Token first = lexer_.peek();
    if (first.is("{")) return block();
    if (lexer_.accept("if")) {
      lexer_.expect("(");
      Expression result = make(kChoice, first, assignment());
      lexer_.expect(")");
      add_operand(result, make(kBlock, first, deeper().statement()));
      add_operand(result, lexer_.accept("else") ? make(kBlock, first, deeper().statement()) : make(kBlock, first));
      return result;
    }
    Expression result = assignment();
    if (!lexer_.peek().is("}")) lexer_.expect(";");
    return result;
  }

  Expression choice() {
    Expression condition = binary(1);
    const Token token = lexer_.peek();
    if (!lexer_.accept("?")) return condition;
    Expression result = make(kChoice, token, std::move(condition), deeper().assignment());
    lexer_.expect(":");
    add_operand(result, deeper().choice());
    return result;
  }

  Expression binary(int least_precedence) {
    for (Expression left = unary();;) {
      Lexer ahead = lexer_;
      const Token token = ahead.next();
      const BinaryOperator* found = token.kind == Token::Kind::kSymbol ? find_operator(token.text) : nullptr;
      if (found == nullptr || found->precedence < least_precedence) return left;
      if (token.is("/") && (ahead.upcoming() == '{' || ahead.upcoming() == '\0')) return left;
      lexer_ = ahead;
      left = make(found->operation, token, std::move(left), deeper().binary(found->precedence + 1));
    }
  }

  Expression unary() {
    const Token token = lexer_.next();
    if (token.is("-")) return make(kSubtract, token, constant(token, 0), deeper().unary());
    if (token.is("+")) return make(kAdd, token, constant(token, 0), deeper().unary());
    if (token.is("~")) return make(kBitXor, token, constant(token, -1), deeper().unary());
    if (token.is("!")) return make(kLogicalXor, token, constant(token, 1), deeper().unary());
    if (token.is("++") || token.is("--")) return step(kUpdate, token, deeper().unary());
    if (token.is("stringof")) return cast(token, kStringType, deeper().unary());
    if (token.is("*") || token.is("&")) throw ScriptError(token.position, "pointers are not supported");
    if (const auto type = token.is("(") ? parse_type(lexer_) : std::nullopt) {
      lexer_.expect(")");
      return cast(token, *type, deeper().unary());
    }
    Expression result = primary(token);
    const Token after = lexer_.peek();
    return lexer_.accept("++") || lexer_.accept("--") ? step(kPostUpdate, after, std::move(result)) : result;
  }

  Expression primary(const Token& token) {
    if (token.kind == Token::Kind::kInteger) return constant(token, token.number, token.type);
    if (token.kind == Token::Kind::kString) return constant(token, 0, kStringType);
    if (token.kind == Token::Kind::kAggregation) return with_keys(make(kAggregation, token));
    if (token.kind == Token::Kind::kName) return named(token);
    if (!token.is("(")) throw ScriptError(token.position, "expected an expression, not {}", token.description());
    Expression inner = deeper().assignment();
    lexer_.expect(")");
    return inner;
  }

  Expression named(const Token& token) {
    if (std::ranges::count(kUnsupportedWords, token.text) > 0) {
      throw ScriptError(token.position, "'{}' is not supported", token.text);
    }
    if (lexer_.accept("(")) {
      Expression call = make(kCall, token);
      if (!lexer_.accept(")")) list(call, ")");
      return call;
    }
    Expression variable = make(kVariable, token);
    variable.storage = token.is("self") ? Storage::kThread : token.is("this") ? Storage::kClause : Storage::kGlobal;
    // Members are part of the name, as in self->start and curpsinfo->pr_psargs.
    while (lexer_.accept("->") || lexer_.accept(".")) {
      const Token member = lexer_.next();
      if (member.kind != Token::Kind::kName) {
        throw ScriptError(member.position, "expected a name, not {}", member.description());
      }
      variable.text += "->" + member.text;
    }
    return with_keys(std::move(variable));
  }

  Expression with_keys(Expression owner) {
    if (lexer_.accept("[")) list(owner, "]");
    return owner;
  }

  void list(Expression& owner, std::string_view closing) {
    do {
      add_operand(owner, deeper().assignment());
    } while (lexer_.accept(","));
    lexer_.expect(closing);
  }

  Lexer& lexer_;
  uint32_t depth_;
};

}  // namespace

std::optional<Type> parse_type(Lexer& lexer) {
  if (lexer.accept("string")) return kStringType;
  std::optional<Type> type;
  for (;;) {
    const Token token = lexer.peek();
    if (type && token.is("*")) throw ScriptError(token.position, "pointers are not supported");
    const auto* found = std::ranges::find_if(kTypeNames, [&](const TypeName& known) { return token.is(known.name); });
    if (found == kTypeNames.end()) return type;
    lexer.next();
    if (!type) type = kIntType;
    if (found->size != kIntType.size) type->size = found->size;
    type->is_unsigned = type->is_unsigned || found->is_unsigned;
  }
}

Expression parse_expression(Lexer& lexer) { return Parser(lexer).assignment(); }

Expression parse_block(Lexer& lexer) { return Parser(lexer).block(); }

}  // namespace stipple::probes
