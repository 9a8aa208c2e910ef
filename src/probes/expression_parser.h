// The part of D that is C: types, expressions and statements.
#pragma once

#include <optional>

#include "probes/expression.h"
#include "probes/lexer.h"

namespace stipple::probes {

// Takes the name of a type if one is next.
std::optional<Type> parse_type(Lexer& lexer);
// Ends before a slash that closes a predicate.
Expression parse_expression(Lexer& lexer);
// Statements in braces.
Expression parse_block(Lexer& lexer);

}  // namespace stipple::probes
