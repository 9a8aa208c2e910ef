// Gives each expression its type and each name its number, so that a running script can fail only by its values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "probes/program.h"

namespace stipple::probes {

class Checker {
 public:
  explicit Checker(Program& program) : program_(program) {}

  void declare(Variable variable);
  // An inline constant.
  void define(const std::string& name, Type type, Expression value);
  void add(Clause clause);
  // Checks what only the whole program can tell.
  void finish();

 private:
  // What the clause in hand does.
  struct Effects {
    bool reads_sample = false;
    bool acts = false;
    bool keeps_state = false;
  };

  void check(Expression& expression);
  void check_as(Expression& expression, Type::Kind kind);
  void check_statement(Expression& statement);
  void check_constant(Expression& constant);
  void check_binary(Expression& binary);
  void check_choice(Expression& choice);
  void check_cast(Expression& cast);
  void check_name(Expression& name);
  void check_assignment(Expression& assignment);
  std::vector<Type> check_keys(Expression& owner);
  // A variable that is new gets `type`.
  Variable& resolve_variable(Expression& name, Type type);

  // In call_checker.cpp.
  void check_call(Expression& call);
  void check_arguments(Expression& call, const CallInfo& info);
  void check_aggregating(Expression& assignment);
  void check_printf(Expression& call);
  void check_printa(Expression& call);
  void check_printed_together(const Expression& call) const;
  const PrintFormat& resolve_format(Expression& format);
  AggregationShape& resolve_aggregation(Expression& name);

  static void require_same_keys(const Expression& owner, const std::vector<Type>& given, std::vector<Type>& known);

  Program& program_;
  Effects effects_;
  std::map<std::string, Expression> constants_;
  std::map<std::string, size_t> variables_;
  std::map<std::string, size_t> strings_{{"", 0}};
  std::vector<Expression> printa_calls_;  // They may come before the clauses that give their aggregations a shape.
};

}  // namespace stipple::probes
