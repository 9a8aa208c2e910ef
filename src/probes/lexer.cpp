#include "probes/lexer.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace stipple::probes {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kSingleSymbols = "+-*/%&|^~!<>=?:;,(){}[].";
constexpr auto kLongSymbols =
    std::to_array<std::string_view>({"<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
                                     "&&",  "||",  "^^", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="});

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// An integer as C writes it.
std::optional<Token> integer_token(std::string_view text, const Position& position) {
  const std::string_view suffix = text.substr(text.find_last_not_of("uUlL") + 1);
  const std::string_view digits = text.substr(0, text.size() - suffix.size());
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const auto value = hexadecimal ? parse_number<uint64_t>(digits.substr(2), 16)
                                 : parse_number<uint64_t>(digits, digits.starts_with('0') ? 8 : 10);
  if (!value) return std::nullopt;
  Type type = *value > INT32_MAX || suffix.find_first_of("lL") != std::string_view::npos ? kLongType : kIntType;
  type.is_unsigned = *value > INT64_MAX || suffix.find_first_of("uU") != std::string_view::npos;
  return Token{Token::Kind::kInteger, position, std::string(text), static_cast<int64_t>(*value), type};
}

}  // namespace

std::string Token::description() const {
  if (kind == Kind::kEnd) return "the end of the script";
  return kind == Kind::kString ? "a string" : fmt::format("'{}'", text);
}

Lexer::Lexer(std::string_view text, std::string_view name, MacroArguments& arguments, const Options& options)
    : rest_(text), position_{name}, arguments_(&arguments), options_(&options) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  if (const size_t zero = rest_.find('\0'); zero != std::string_view::npos) {
    take(zero);
    throw ScriptError(position_, "a script is text in UTF-8, and this has a zero byte");
  }
  if (rest_.starts_with("#!")) take_line();
}

std::string_view Lexer::take(size_t size) {
  const std::string_view taken = rest_.substr(0, size);
  for (size_t i = 0; i < taken.size(); ++i) {
    const char letter = taken[i];
    const bool ends_line = letter == '\n' || (letter == '\r' && rest_.substr(i, 2) != "\r\n");
    if (ends_line) position_ = {position_.script, position_.line + 1, 0};
    if ((letter & 0xc0) != 0x80) ++position_.column;
  }
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view Lexer::take_line() { return take(rest_.find_first_of("\r\n")); }

std::string_view Lexer::take_name() { return take(std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin()); }

char Lexer::upcoming() {
  for (;;) {
    take(rest_.find_first_not_of(" \t\r\n\f\v"));
    if (rest_.starts_with("//")) {
      take_line();
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) throw ScriptError(position_, "this comment never ends");
      take(end + 2);
    } else {
      return rest_.empty() ? '\0' : rest_.front();
    }
  }
}

bool Lexer::accept(std::string_view word) {
  Lexer ahead = *this;
  if (!ahead.next().is(word)) return false;
  *this = ahead;
  return true;
}

void Lexer::expect(std::string_view word) {
  const Token token = next();
  if (!token.is(word)) throw ScriptError(token.position, "expected '{}', not {}", word, token.description());
}

Token Lexer::next() {
  const char first = upcoming();
  const Position start = position_;
  if (first == '\0') return {Token::Kind::kEnd, start};
  if (first == '$') return read_macro(start);
  if (first == '"') return {Token::Kind::kString, start, read_quoted(start)};
  if (first == '\'') {
    const std::string text = read_quoted(start);
    if (text.size() != 1) throw ScriptError(start, "single quotes hold one character; a string takes double quotes");
    return {Token::Kind::kInteger, start, text, static_cast<uint8_t>(text[0]), kIntType};
  }
  if (first == '@') {
    take(1);
    return {Token::Kind::kAggregation, start, fmt::format("@{}", take_name())};
  }
  if (is_digit(first)) {
    const std::string_view text = take_name();
    if (rest_.starts_with('.')) throw ScriptError(start, "floating-point numbers are not supported");
    if (auto token = integer_token(text, start)) return *token;
    throw ScriptError(start, "{} is not an integer of at most 64 bits", text);
  }
  if (is_name_letter(first)) return {Token::Kind::kName, start, std::string(take_name())};
  for (const std::string_view symbol : kLongSymbols) {
    if (rest_.starts_with(symbol)) return {Token::Kind::kSymbol, start, std::string(take(symbol.size()))};
  }
  if (kSingleSymbols.find(first) != std::string_view::npos) return {Token::Kind::kSymbol, start, std::string(take(1))};
  if (first == '`') throw ScriptError(start, "kernel variables (`name) are not supported");
  if ((first & 0x80) != 0) throw ScriptError(start, "only strings and comments may hold characters beyond ASCII");
  throw ScriptError(start, "unexpected character '{}'", first);
}

std::string Lexer::argument(std::string_view digits, const Position& position) {
  const size_t number = parse_number<size_t>(digits).value_or(0);
  if (number == 0) throw ScriptError(position, "the macro ${} is not supported; there are $1, $$1 and $target", digits);
  arguments_->highest_used = std::max(arguments_->highest_used, number);
  if (number <= arguments_->values.size()) return arguments_->values[number - 1];
  if (options_->default_arguments) return "";
  throw ScriptError(position, "${} has no value; give it as an argument, or set the option defaultargs", number);
}

Token Lexer::read_macro(const Position& start) {
  const bool quoted = take(rest_.starts_with("$$") ? 2 : 1).size() == 2;
  const std::string_view name = take_name();
  if (name == "target" && !quoted) return {Token::Kind::kName, start, "$target"};
  std::string value = argument(name, start);
  if (quoted) return {Token::Kind::kString, start, value};
  const bool negative = value.starts_with('-');
  if (auto token = integer_token(value.empty() ? "0" : value.substr(negative ? 1 : 0), start)) {
    if (negative) token->number = static_cast<int64_t>(0 - static_cast<uint64_t>(token->number));
    return *token;
  }
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
  return {Token::Kind::kString, start, value};
}

std::string Lexer::take_description() {
  upcoming();
  std::string description;
  while (!rest_.empty() && std::string_view(" \t\r\n\f\v,/{};").find(rest_.front()) == std::string_view::npos) {
    const Position start = position_;
    if (rest_.size() > 1 && rest_[0] == '$' && is_digit(rest_[1])) {
      take(1);
      const std::string value = argument(take(rest_.find_first_not_of(kDigits)), start);
      description += value.empty() ? "0" : value;
    } else {
      description += take(1);
    }
  }
  return description;
}

std::string Lexer::read_quoted(const Position& start) {
  const char quote = take(1).front();
  std::string text;
  while (!rest_.empty() && rest_.front() != '\n') {
    const char letter = take(1).front();
    if (letter == quote) return text;
    text += letter == '\\' && !rest_.empty() ? read_escape() : letter;
  }
  throw ScriptError(start, "this string never ends");
}

char Lexer::read_escape() {
  constexpr std::string_view kLetters = "abfnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"?";
  const Position start = position_;
  if (const size_t known = kLetters.find(rest_.front()); known != std::string_view::npos) {
    take(1);
    return kMeanings[known];
  }
  const bool hexadecimal = rest_.starts_with('x');
  take(hexadecimal ? 1 : 0);
  const size_t digits = rest_.find_first_not_of(hexadecimal ? "0123456789abcdefABCDEF" : "01234567");
  const auto value = parse_number<uint8_t>(take(std::min<size_t>(digits, hexadecimal ? 2 : 3)), hexadecimal ? 16 : 8);
  if (!value) throw ScriptError(start, "unknown escape sequence");
  return static_cast<char>(*value);
}

}  // namespace stipple::probes
