// The checker's rules for calls: functions, actions and what feeds an aggregation.
#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "probes/checker.h"

namespace stipple::probes {
namespace {

using Kind = Type::Kind;

constexpr size_t kMostAggregations = 1000;

void require_fit(const Conversion& conversion, Type type, const Position& position) {
  if (!conversion.accepts(type.kind))
    throw ScriptError(position, "%{} cannot print {}", conversion.letter, type.name());
}

Histogram make_histogram(const Expression& call, Call function) {
  const auto constant = [&](size_t i) { return i < call.operands.size() ? call.operands[i].number : 1; };
  try {
    if (function == Call::kQuantize) return Histogram::powers_of_two();
    if (function == Call::kLinearQuantize) return Histogram::linear(constant(1), constant(2), constant(3));
    if (function != Call::kLogLinearQuantize) return {};
    return Histogram::log_linear(constant(1), constant(2), constant(3), constant(4));
  } catch (const Error& error) {
    throw ScriptError(call.position, "{}(): {}", call.text, error.what());
  }
}

}  // namespace

void Checker::check_call(Expression& call) {
  const CallInfo* info = find_call(call.text);
  if (info == nullptr) {
    throw ScriptError(call.position, "{}() {}", call.text,
                      is_only_in_dtrace(call.text) ? "is not supported" : "is no known function");
  }
  if (aggregates(info->call)) {
    throw ScriptError(call.position, "{0}() can only be assigned to an aggregation, as in @name = {0}(...)", call.text);
  }
  call.number = static_cast<int64_t>(info->call);
  call.type = info->result;
  effects_.acts = effects_.acts || call.type.kind == Kind::kNothing;
  if (info->call == Call::kPrintf) return check_printf(call);
  if (info->call == Call::kPrinta) return check_printa(call);
  check_arguments(call, *info);
  if (call.type.kind != Kind::kStack) return;
  effects_.reads_sample = true;
  if (!call.operands.empty() && call.operands[0].number <= 0) {
    throw ScriptError(call.position, "{}() takes a number of frames above 0", call.text);
  }
}

void Checker::check_arguments(Expression& call, const CallInfo& info) {
  const size_t least = std::ranges::count_if(info.parameters, [](char letter) { return letter < 'a'; });
  const size_t most = info.parameters.size();
  if (call.operands.size() < least || call.operands.size() > most) {
    throw ScriptError(call.position, "{}() takes {}{}, not {}", call.text,
                      least == most ? "" : fmt::format("{} to ", least), count_of(most, "argument"),
                      call.operands.size());
  }
  for (size_t i = 0; i < call.operands.size(); ++i) {
    Expression& argument = call.operands[i];
    const int wanted = std::toupper(info.parameters[i]);
    if (wanted == 'A') {
      resolve_aggregation(argument);
    } else if (wanted == 'V') {
      check(argument);
      if (argument.type.kind == Kind::kNothing) throw ScriptError(argument.position, "an action has no value");
    } else {
      check_as(argument, wanted == 'S' ? Kind::kString : Kind::kInteger);
    }
    if (wanted == 'C' && argument.operation != Operation::kConstant) {
      throw ScriptError(argument.position, "argument {} of {}() must be a constant", i + 1, call.text);
    }
  }
}

AggregationShape& Checker::resolve_aggregation(Expression& name) {
  if (name.operation != Operation::kAggregation || !name.operands.empty()) {
    throw ScriptError(name.position, "expected the name of an aggregation, without keys");
  }
  auto& shapes = program_.aggregations;
  name.number = std::ranges::find(shapes, name.text, &AggregationShape::name) - shapes.begin();
  if (static_cast<size_t>(name.number) == shapes.size())
    shapes.push_back({.name = name.text, .first_use = name.position});
  if (shapes.size() > kMostAggregations)
    throw ScriptError(name.position, "the limit is {} aggregations", kMostAggregations);
  return shapes[name.number];
}

void Checker::check_aggregating(Expression& assignment) {
  Expression& target = assignment.operands[0];
  Expression call = std::move(assignment.operands[1]);
  assignment.operands.pop_back();
  const CallInfo* info = call.operation == Operation::kCall ? find_call(call.text) : nullptr;
  if (assignment.operation != Operation::kAssign || info == nullptr || !aggregates(info->call)) {
    throw ScriptError(assignment.position,
                      "{} can only be set to count, sum, min, max, avg, stddev, quantize, lquantize or llquantize",
                      target.text);
  }
  const std::vector<Type> keys = check_keys(target);
  check_arguments(call, *info);
  Histogram histogram = make_histogram(call, info->call);

  Expression name{.operation = Operation::kAggregation, .position = target.position, .text = target.text};
  AggregationShape& shape = resolve_aggregation(name);
  target.number = name.number;
  if (!shape.function) {
    shape = {shape.name, info->call, keys, std::move(histogram), shape.first_use};
  } else if (shape.function != info->call || shape.histogram != histogram) {
    throw ScriptError(call.position, "{} has another function or other buckets elsewhere", shape.name);
  }
  require_same_keys(target, keys, shape.keys);

  assignment.operation = Operation::kAggregate;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    if (std::toupper(info->parameters[i]) == 'I') assignment.operands.push_back(std::move(call.operands[i]));
  }
}

const PrintFormat& Checker::resolve_format(Expression& format) {
  check_as(format, Kind::kString);
  if (format.operation != Operation::kConstant) throw ScriptError(format.position, "a format must be a constant");
  program_.formats.push_back(parse_format(program_.strings[format.number], format.position));
  format.number = static_cast<int64_t>(program_.formats.size() - 1);
  return program_.formats.back();
}

void Checker::check_printf(Expression& call) {
  if (call.operands.empty()) throw ScriptError(call.position, "printf() takes a format");
  for (Expression& argument : std::span(call.operands).subspan(1)) check(argument);
  size_t next = 1;
  const auto take = [&]() -> const Expression& {
    if (next == call.operands.size()) throw ScriptError(call.position, "printf() has too few arguments for its format");
    return call.operands[next++];
  };
  for (const Conversion& conversion : resolve_format(call.operands[0]).conversions) {
    if (conversion.takes_aggregation) throw ScriptError(call.position, "%@ belongs in printa(), not in printf()");
    for (const int amount : {conversion.width, conversion.precision}) {
      if (amount == Conversion::kFromArgument && take().type.kind != Kind::kInteger) {
        throw ScriptError(call.position, "a * in a format takes an integer");
      }
    }
    const Expression& argument = take();
    require_fit(conversion, argument.type, argument.position);
  }
  if (next < call.operands.size()) {
    throw ScriptError(call.operands[next].position, "printf() has more arguments than its format takes");
  }
}

void Checker::check_printa(Expression& call) {
  const bool has_format = call.operands.size() > 1 && call.operands[0].operation != Operation::kAggregation;
  if (call.operands.empty()) throw ScriptError(call.position, "printa() takes an aggregation");
  if (has_format) resolve_format(call.operands[0]);
  for (Expression& name : std::span(call.operands).subspan(has_format ? 1 : 0)) resolve_aggregation(name);
  printa_calls_.push_back(call);
}

void Checker::check_printed_together(const Expression& call) const {
  const bool has_format = call.operands[0].operation != Operation::kAggregation;
  const auto names = std::span(call.operands).subspan(has_format ? 1 : 0);
  std::vector<Type> keys = program_.aggregations[names[0].number].keys;
  for (const Expression& name : names) require_same_keys(name, program_.aggregations[name.number].keys, keys);
  if (!has_format) return;
  size_t next = 0;
  for (const Conversion& conversion : program_.formats[call.operands[0].number].conversions) {
    if (conversion.width == Conversion::kFromArgument || conversion.precision == Conversion::kFromArgument) {
      throw ScriptError(call.position, "a * is not supported in the format of printa()");
    }
    if (!conversion.takes_aggregation && next == keys.size()) {
      throw ScriptError(call.position, "the format asks for more than the {} of {}; its value takes %@d",
                        count_of(keys.size(), "key"), names[0].text);
    }
    require_fit(conversion, conversion.takes_aggregation ? kLongType : keys[next++], call.position);
  }
}

}  // namespace stipple::probes
