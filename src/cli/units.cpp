#include "cli/units.h"

#include "base/text.h"
#include "cli/flags.h"

namespace stipple {

std::optional<uint64_t> bytes_of(std::string_view text) {
  const size_t unit = text.empty() ? std::string_view::npos : std::string_view("KMGT").find(text.back());
  const size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  const auto number = parse_number<uint64_t>(text.substr(0, text.size() - (shift != 0 ? 1 : 0)));
  if (!number || *number > uint64_t{INT64_MAX} >> shift) return std::nullopt;
  return *number << shift;
}

double parse_percent(std::string_view text, std::string_view what) {
  return parse_amount(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)), what);
}

}  // namespace stipple
