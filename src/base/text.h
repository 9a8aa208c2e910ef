// Small helpers for taking text apart and for showing it.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace stipple {

std::string_view trim(std::string_view text);
// The non-empty parts of `text` between separators.
std::vector<std::string_view> split(std::string_view text, char separator);
// Removes the first word, and the blanks around it, from `text`.
std::string_view take_word(std::string_view& text);
// The part of a path behind its last slash.
std::string_view file_name(std::string_view path);

// The integer that is the whole of `text`.
template <class T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// `text` with its control characters spelled as \xNN, so that it is one line and cannot steer a terminal.
std::string printable(std::string_view text);
// 1234567 as "1,234,567".
std::string with_commas(uint64_t number);
// "1 sample", "2,000 samples".
std::string count_of(uint64_t number, std::string_view noun);
// "a, b, c and 4 more".
std::string some_of(const std::set<std::string>& names);
// "512 B", "64 KiB", "1.5 MiB".
std::string format_size(uint64_t bytes);

}  // namespace stipple
