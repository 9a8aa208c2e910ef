#include "probes/checker.h"

#include <algorithm>

namespace stipple::probes {
namespace {

using enum Operation;
using Kind = Type::Kind;

// Arithmetic is done in 64 bits, so only an unsigned operand of that size makes the result unsigned.
Type common_type(Type left, Type right) {
  const auto is_wide_unsigned = [](Type type) { return type.is_unsigned && type.size == 8; };
  return {Kind::kInteger, std::max({left.size, right.size, kIntType.size}),
          is_wide_unsigned(left) || is_wide_unsigned(right)};
}

// NULL and 0 stand for the empty string, whose value is 0 as well.
void adapt_zero(Expression& expression, Type wanted) {
  const bool is_zero = expression.operation == kConstant && expression.number == 0;
  if (is_zero && wanted.kind == Kind::kString) expression.type = kStringType;
}

void fold(Expression& expression, int64_t value) {
  expression = {.position = expression.position, .type = expression.type, .number = value};
}

}  // namespace

void Checker::declare(Variable variable) {
  const std::string& name = variable.name;
  if (find_builtin(name) != nullptr || constants_.contains(name) ||
      !variables_.try_emplace(name, program_.variables.size()).second) {
    throw ScriptError(variable.first_use, "{} already exists", name);
  }
  if (variable.storage == Storage::kClause && !variable.keys.empty()) {
    throw ScriptError(variable.first_use, "{} is local to a clause, so it cannot be an array", name);
  }
  program_.variables.push_back(std::move(variable));
}

void Checker::define(const std::string& name, Type type, Expression value) {
  check_as(value, type.kind);
  if (value.operation != kConstant) throw ScriptError(value.position, "the inline {} must be a constant", name);
  if (find_builtin(name) != nullptr || variables_.contains(name) || constants_.contains(name)) {
    throw ScriptError(value.position, "{} already exists", name);
  }
  value.type = type;
  value.number = type.narrow(value.number);
  constants_[name] = std::move(value);
}

void Checker::add(Clause clause) {
  effects_ = {};
  if (clause.predicate) check_as(*clause.predicate, Kind::kInteger);
  check(clause.body);
  clause.makes_record = effects_.acts || clause.body.operands.empty();
  for (const size_t number : clause.probes) {
    Probe& probe = program_.probes[number];
    probe.clauses.push_back(program_.clauses.size());
    probe.reads_sample = probe.reads_sample || effects_.reads_sample;
    probe.only_aggregates = probe.only_aggregates && !clause.makes_record && !effects_.keeps_state;
  }
  program_.clauses.push_back(std::move(clause));
}

void Checker::finish() {
  for (const Variable& variable : program_.variables) {
    if (variable.assigned) continue;
    throw ScriptError(variable.first_use, "{} {}", variable.name,
                      is_only_in_dtrace(variable.name) ? "is not supported" : "is never given a value");
  }
  for (const AggregationShape& shape : program_.aggregations) {
    if (!shape.function) throw ScriptError(shape.first_use, "{} is never given a value", shape.name);
  }
  for (const Expression& call : printa_calls_) check_printed_together(call);
}

void Checker::check(Expression& expression) {
  switch (expression.operation) {
    case kConstant:
      return check_constant(expression);
    case kVariable:
      return check_name(expression);
    case kAggregation:
      throw ScriptError(expression.position, "an aggregation cannot be read; print {} with printa()", expression.text);
    case kCall:
      return check_call(expression);
    case kCast:
      return check_cast(expression);
    case kChoice:
      return check_choice(expression);
    case kBlock:
      for (Expression& statement : expression.operands) check_statement(statement);
      return;
    case kAssign:
    case kUpdate:
    case kPostUpdate:
      return check_assignment(expression);
    default:
      return check_binary(expression);
  }
}

void Checker::check_as(Expression& expression, Kind kind) {
  check(expression);
  adapt_zero(expression, Type{kind});
  if (expression.type.kind != kind) {
    throw ScriptError(expression.position, "expected {}, not {}", Type{kind}.name(), expression.type.name());
  }
}

void Checker::check_statement(Expression& statement) {
  const CallInfo* info = statement.operation == kCall ? find_call(statement.text) : nullptr;
  if (info != nullptr && prints_alone(info->call)) {
    Expression trace{.operation = kCall, .position = statement.position, .text = "trace"};
    trace.operands.push_back(std::move(statement));
    statement = std::move(trace);
  }
  check(statement);
}

void Checker::check_constant(Expression& constant) {
  if (constant.type.kind != Kind::kString) return;
  const auto [entry, is_new] = strings_.try_emplace(constant.text, program_.strings.size());
  if (is_new) program_.strings.push_back(constant.text);
  constant.number = static_cast<int64_t>(entry->second);
}

void Checker::check_binary(Expression& binary) {
  Expression& left = binary.operands[0];
  Expression& right = binary.operands[1];
  if (is_comparison(binary.operation)) {
    check(left);
    check(right);
    adapt_zero(left, right.type);
    adapt_zero(right, left.type);
    if (left.type.kind != right.type.kind || (left.type.kind != Kind::kInteger && left.type.kind != Kind::kString)) {
      throw ScriptError(binary.position, "cannot compare {} with {}", left.type.name(), right.type.name());
    }
  } else {
    check_as(left, Kind::kInteger);
    check_as(right, Kind::kInteger);
  }
  const bool shifts = binary.operation == kShiftLeft || binary.operation == kShiftRight;
  const Type common = common_type(left.type, shifts ? left.type : right.type);
  binary.is_unsigned = common.is_unsigned;
  binary.type = binary.operation < kAdd ? kIntType : common;
  if (left.operation != kConstant || right.operation != kConstant || left.type.kind != Kind::kInteger) return;
  if (const auto value = calculate(binary.operation, left.number, right.number, common.is_unsigned))
    fold(binary, *value);
}

void Checker::check_choice(Expression& choice) {
  Expression& first = choice.operands[1];
  Expression& second = choice.operands[2];
  check_as(choice.operands[0], Kind::kInteger);
  check(first);
  check(second);
  // Scripts write "condition ? action() : 1" for an if.
  if (first.type.kind == Kind::kNothing || second.type.kind == Kind::kNothing) return;
  adapt_zero(first, second.type);
  adapt_zero(second, first.type);
  if (first.type.kind != second.type.kind) {
    throw ScriptError(choice.position, "one side of ?: is {} and the other {}", first.type.name(), second.type.name());
  }
  choice.type = first.type.kind == Kind::kInteger ? common_type(first.type, second.type) : first.type;
  if (choice.operands[0].operation == kConstant) {
    Expression& chosen = choice.operands[0].number != 0 ? first : second;
    if (chosen.operation == kConstant) fold(choice, chosen.number);
  }
}

void Checker::check_cast(Expression& cast) {
  check_as(cast.operands[0], cast.type.kind);
  if (cast.operands[0].operation == kConstant) fold(cast, cast.type.narrow(cast.operands[0].number));
}

void Checker::check_name(Expression& name) {
  const BuiltinInfo* info = find_builtin(name.text);
  const auto constant = constants_.find(name.text);
  if (info == nullptr && constant == constants_.end()) {
    name.type = resolve_variable(name, kLongType).type;
    return;
  }
  if (!name.operands.empty()) throw ScriptError(name.position, "{} is not an array", name.text);
  name.type = info != nullptr ? info->type : constant->second.type;
  if (info == nullptr) return fold(name, constant->second.number);
  if (info->builtin == Builtin::kZero) return fold(name, 0);
  name.operation = kBuiltin;
  name.number = static_cast<int64_t>(info->builtin);
  effects_.reads_sample = effects_.reads_sample || describes_sample(info->builtin);
  if (info->builtin == Builtin::kTarget && !program_.target_use) program_.target_use = name;
  if (needs_process(info->builtin) && !program_.live_use) program_.live_use = name;
}

void Checker::check_assignment(Expression& assignment) {
  Expression& target = assignment.operands[0];
  Expression& value = assignment.operands[1];
  if (target.operation == kAggregation) return check_aggregating(assignment);
  if (target.operation != kVariable || find_builtin(target.text) != nullptr || constants_.contains(target.text)) {
    throw ScriptError(assignment.position, "{} needs a variable of the script's own", assignment.text);
  }
  const bool updates = assignment.operation != kAssign;
  updates ? check_as(value, Kind::kInteger) : check(value);
  if (value.type.kind == Kind::kNothing) throw ScriptError(value.position, "an action has no value");
  Variable& variable = resolve_variable(target, value.type);
  if (!updates) adapt_zero(value, variable.type);
  if (variable.type.kind != value.type.kind) {
    throw ScriptError(assignment.position, "{} is {}, by its first use or its declaration, and cannot take {}",
                      variable.name, variable.type.name(), value.type.name());
  }
  variable.assigned = true;
  assignment.type = target.type = variable.type;
  assignment.is_unsigned = common_type(variable.type, value.type).is_unsigned;
  effects_.keeps_state = effects_.keeps_state || variable.storage != Storage::kClause;
}

std::vector<Type> Checker::check_keys(Expression& owner) {
  if (owner.operands.size() > kMostKeys) throw ScriptError(owner.position, "the limit is {} keys", kMostKeys);
  std::vector<Type> types;
  for (Expression& key : owner.operands) {
    check(key);
    if (key.type.kind == Kind::kNothing) throw ScriptError(key.position, "an action cannot be a key");
    types.push_back(key.type);
  }
  return types;
}

void Checker::require_same_keys(const Expression& owner, const std::vector<Type>& given, std::vector<Type>& known) {
  if (given.size() != known.size()) {
    throw ScriptError(owner.position, "{} has {} keys here and {} elsewhere", owner.text, given.size(), known.size());
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].kind != known[i].kind) {
      throw ScriptError(owner.position, "key {} of {} is {} here and {} elsewhere", i + 1, owner.text, given[i].name(),
                        known[i].name());
    }
    known[i].size = std::max(known[i].size, given[i].size);
  }
}

Variable& Checker::resolve_variable(Expression& name, Type type) {
  const auto members = std::ranges::count(name.text, '>');
  if (members != (name.storage == Storage::kGlobal ? 0 : 1)) {
    throw ScriptError(name.position, "{} is not supported: a script cannot read the kernel's structures", name.text);
  }
  const std::vector<Type> keys = check_keys(name);
  if (!variables_.contains(name.text)) declare({name.text, name.storage, type, keys, false, false, name.position});
  name.number = static_cast<int64_t>(variables_[name.text]);
  Variable& variable = program_.variables[name.number];
  require_same_keys(name, keys, variable.keys);
  effects_.reads_sample = effects_.reads_sample || name.storage == Storage::kThread;
  return variable;
}

}  // namespace stipple::probes
