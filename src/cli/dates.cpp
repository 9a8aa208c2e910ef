#include "cli/dates.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

// Nanoseconds since 1970 fit 63 bits up to here.
constexpr uint64_t kMostSeconds = 9'000'000'000;

// Removes a leading ".25", if there is one.
uint64_t take_fraction(std::string_view& text) {
  if (!text.starts_with('.')) return 0;
  const size_t end = std::min(text.find_first_not_of("0123456789", 1), text.size());
  std::string digits(text.substr(1, end - 1));
  digits.resize(9, '0');
  text.remove_prefix(end);
  return *parse_number<uint64_t>(digits);
}

std::optional<uint64_t> calendar_date(const std::string& text, const char* format, time_t today) {
  tm parts{};
  localtime_r(&today, &parts);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  const char* end = strptime(text.c_str(), format, &parts);
  if (end == nullptr) return std::nullopt;
  std::string_view rest = end;
  const bool is_count = text.starts_with('@');
  const uint64_t fraction = is_count || std::string_view(format).ends_with("%T") ? take_fraction(rest) : 0;
  tm zone{};
  if (!rest.empty() && (is_count || strptime(rest.begin(), "%z", &zone) != rest.end())) return std::nullopt;
  const int day = parts.tm_mday;
  if (!is_count) parts.tm_isdst = -1;
  const time_t seconds = rest.empty() ? mktime(&parts) : timegm(&parts) - zone.tm_gmtoff;
  // Both take the 31st of April for the 1st of May.
  if (parts.tm_mday != day || static_cast<uint64_t>(seconds) >= kMostSeconds) return std::nullopt;
  return seconds * kSecond + fraction;
}

}  // namespace

std::optional<uint64_t> duration_of(std::string_view text) {
  double amount = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), amount).ptr;
  const std::string_view unit = text.substr(end - text.data());
  constexpr std::pair<std::string_view, double> kUnits[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  for (const auto& [name, seconds] : kUnits) {
    if (unit == name && amount >= 0 && amount * seconds < kMostSeconds) return std::llround(amount * seconds * kSecond);
  }
  return std::nullopt;
}

uint64_t parse_duration(std::string_view text, std::string_view what) {
  const uint64_t duration = duration_of(text).value_or(0);
  if (duration == 0) {
    throw UsageError("{} takes a time above 0 and below 285 years, such as 30s, 15m, 12h or 7d, not '{}'", what, text);
  }
  return duration;
}

uint64_t parse_date(const std::string& text, std::string_view what, uint64_t present) {
  if (const auto ago = duration_of(text); ago && text.back() > '9') return present - std::min(*ago, present);
  for (const char* format : {"%FT%T", "%F %T", "%FT%R", "%F %R", "%F", "%T", "%R", "@%s"}) {
    if (const auto date = calendar_date(text, format, static_cast<time_t>(present / kSecond))) return *date;
  }
  throw UsageError("{} takes a date such as '2026-01-31 09:30', 09:30 or @1769851800, or an age such as 15m, not '{}'",
                   what, text);
}

}  // namespace stipple
