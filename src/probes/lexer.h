#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probes/expression.h"
#include "probes/options.h"

namespace stipple::probes {

// The values of $1, $2 and so on.
struct MacroArguments {
  std::span<const std::string> values;
  size_t highest_used = 0;
};

struct Token {
  enum class Kind : uint8_t { kEnd, kName, kAggregation, kInteger, kString, kSymbol };

  Kind kind = Kind::kEnd;
  Position position;
  std::string text;
  int64_t number = 0;
  Type type;

  // Whether it is this symbol or name.
  bool is(std::string_view word) const { return (kind == Kind::kSymbol || kind == Kind::kName) && text == word; }
  // For "expected ..., not ...".
  std::string description() const;
};

// A place in a script. The parser pulls from it, since a probe's name is not made of tokens; a copy looks ahead.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view name, MacroArguments& arguments, const Options& options);

  Token next();
  Token peek() const { return Lexer(*this).next(); }
  // Takes the next token if it is `word`.
  bool accept(std::string_view word);
  void expect(std::string_view word);

  // Passes over blanks and comments, and returns the character behind them, or 0 at the end.
  char upcoming();
  const Position& position() const { return position_; }
  std::string_view take_line();
  // A probe's description, with its macros replaced.
  std::string take_description();

 private:
  std::string_view take(size_t size);
  std::string_view take_name();
  std::string argument(std::string_view digits, const Position& position);
  Token read_macro(const Position& start);
  std::string read_quoted(const Position& start);
  char read_escape();

  std::string_view rest_;
  Position position_;
  MacroArguments* arguments_;
  const Options* options_;
};

}  // namespace stipple::probes
