// Values of flags that may have a unit. Times are in dates.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace stipple {

// "4096", "64K", "2M", "1G" or "1T", in powers of 1024.
std::optional<uint64_t> bytes_of(std::string_view text);
// "2" or "2%". `what` names the flag in the UsageError that anything else gets.
double parse_percent(std::string_view text, std::string_view what);

}  // namespace stipple
