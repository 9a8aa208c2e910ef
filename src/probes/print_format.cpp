#include "probes/print_format.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/text.h"

namespace stipple::probes {
namespace {

bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

std::string_view take_any_of(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

int take_amount(std::string_view& text, int otherwise, const Position& position) {
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    return Conversion::kFromArgument;
  }
  const std::string_view digits = take_any_of(text, "0123456789");
  const int amount = digits.empty() ? otherwise : parse_number<int>(digits).value_or(INT32_MAX);
  if (amount > Conversion::kWidest) throw ScriptError(position, "the limit for a width is {}", Conversion::kWidest);
  return amount;
}

Conversion take_conversion(std::string_view& text, const Position& position) {
  Conversion conversion;
  const auto take_flags = [&](std::string_view letters) {
    for (const char flag : take_any_of(text, letters)) {
      if (flag == '@') conversion.takes_aggregation = true;
      if (flag != '@' && !is_among(flag, conversion.flags)) conversion.flags += flag;
    }
  };
  take_flags("-+ #0'@");
  conversion.width = take_amount(text, Conversion::kAbsent, position);
  take_flags("@");
  if (text.starts_with('?')) {
    text.remove_prefix(1);
    conversion.width = 16;  // That of an address.
  }
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    conversion.precision = take_amount(text, 0, position);
  }
  take_flags("@");
  const std::string_view length = take_any_of(text, "hlzj");
  conversion.size = length == "hh" ? 1 : length == "h" ? 2 : 0;
  if (text.empty()) throw ScriptError(position, "the format ends inside a conversion");
  conversion.letter = text.front();
  if (!is_among(conversion.letter, "diuoxXcpsSaAkY")) {
    throw ScriptError(position, "the conversion %{} is not supported", conversion.letter);
  }
  text.remove_prefix(1);
  return conversion;
}

}  // namespace

bool Conversion::accepts(Type::Kind kind) const {
  if (kind == Type::Kind::kStack) return letter == 'k';
  if (kind == Type::Kind::kString) return is_among(letter, "sSaA");
  return kind == Type::Kind::kInteger && !is_among(letter, "sSk");
}

void Conversion::append_integer(std::string& out, int64_t value, Type type) const {
  if (size != 0) {
    type = {type.kind, size, !is_among(letter, "di")};
    value = type.narrow(value);
  }
  const bool shows_sign = is_among(letter, "di") && (!type.is_unsigned || type.size < 8);
  if (!shows_sign && type.narrow(value) == value) value = Type{type.kind, type.size, true}.narrow(value);
  const char plain_letter = letter == 'p' ? 'x' : is_among(letter, "di") && !shows_sign ? 'u' : letter;
  const std::string format = fmt::format("%{}*.*ll{}", flags, plain_letter);
  std::array<char, kWidest + 32> text;
  const int length = std::snprintf(text.data(), text.size(), format.c_str(), std::max(width, 0), precision,
                                   static_cast<long long>(value));
  out.append(text.data(), length);
}

void Conversion::append_text(std::string& out, std::string_view text) const {
  if (precision >= 0) text = text.substr(0, precision);
  const size_t padding = std::max<size_t>(std::max(width, 0), text.size()) - text.size();
  out.append(is_left_aligned() ? 0 : padding, ' ').append(text).append(is_left_aligned() ? padding : 0, ' ');
}

PrintFormat parse_format(std::string_view text, const Position& position) {
  PrintFormat format;
  while (!text.empty()) {
    const bool converts = text.starts_with('%') && !text.starts_with("%%");
    if (!converts) format.ending += text.front();
    text.remove_prefix(text.starts_with("%%") ? 2 : 1);
    if (!converts) continue;
    format.conversions.push_back(take_conversion(text, position));
    format.conversions.back().before.swap(format.ending);
  }
  return format;
}

}  // namespace stipple::probes
