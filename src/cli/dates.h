#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stipple {

// Each returns nanoseconds. `what` names the flag in the UsageError that anything else gets.

// "90", "90s", "15m", "1.5h" or "7d".
std::optional<uint64_t> duration_of(std::string_view text);
// The same, above 0.
uint64_t parse_duration(std::string_view text, std::string_view what);
// Since 1970: "2026-01-31", "2026-01-31 09:30[:15.5]" or today's "09:30[:15]", in local time unless "Z" or "+01:00"
// follows; "@SECONDS"; or a duration with its unit, which counts back from `present`.
uint64_t parse_date(const std::string& text, std::string_view what, uint64_t present);

}  // namespace stipple
