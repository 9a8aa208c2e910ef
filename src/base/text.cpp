#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace stipple {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

struct Letter {
  uint32_t code;
  size_t length;
};

// A byte that starts no valid UTF-8 stands for itself, as it does on an 8-bit terminal.
Letter first_letter(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > text.size()) return {first, 1};
  uint32_t code = first & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {first, 1};
    code = code << 6 | (byte & 0x3f);
  }
  return code >= kLeastCode[length] ? Letter{code, length} : Letter{first, 1};
}

}  // namespace

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t length = std::min(text.find(separator), text.size());
    if (length > 0) parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; };
  const auto start = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto end = std::find_if(start, text.end(), is_blank);
  text = {std::find_if_not(end, text.end(), is_blank), text.end()};
  return {start, end};
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string printable(std::string_view text) {
  std::string result;
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= ' ' && text[i] <= '~') continue;
    const auto [code, length] = first_letter(text.substr(i));
    if (code < 0xa0) {
      result += text.substr(copied, i - copied);
      for (const char byte : text.substr(i, length)) result += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
      copied = i + length;
    }
    i += length - 1;
  }
  return result += text.substr(copied);
}

std::string with_commas(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string count_of(uint64_t number, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string some_of(const std::set<std::string>& names) {
  constexpr size_t kShown = 3;
  std::string text;
  size_t count = 0;
  for (const std::string& name : names) {
    if (count++ < kShown) text += (text.empty() ? "" : ", ") + printable(name);
  }
  return count > kShown ? fmt::format("{} and {} more", text, count - kShown) : text;
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const double kibibytes = static_cast<double>(bytes) / 1024;
  return kibibytes < 1024 ? fmt::format("{:.0f} KiB", kibibytes) : fmt::format("{:.1f} MiB", kibibytes / 1024);
}

}  // namespace stipple
