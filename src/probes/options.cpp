#include "probes/options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace stipple::probes {
namespace {

struct Switch {
  std::string_view name;
  bool Options::*field;
};
constexpr auto kSwitches = std::to_array<Switch>({{"quiet", &Options::quiet},
                                                  {"defaultargs", &Options::default_arguments},
                                                  {"zdefs", &Options::allow_unmatched},
                                                  {"aggsortkey", &Options::sort_by_key},
                                                  {"aggsortrev", &Options::sort_reversed}});

struct Amount {
  std::string_view name;
  uint64_t Options::*field;
  uint64_t least;
  uint64_t most;
};
constexpr auto kAmounts = std::to_array<Amount>({{"aggsortpos", &Options::sort_aggregation, 0, 255},
                                                 {"aggsortkeypos", &Options::sort_key, 0, 255},
                                                 {"stackframes", &Options::kernel_frames, 1, UINT32_MAX},
                                                 {"ustackframes", &Options::user_frames, 1, UINT32_MAX},
                                                 {"stackindent", &Options::stack_indent, 0, 1024},
                                                 {"strsize", &Options::string_size, 1, 1 << 20},
                                                 {"aggsize", &Options::aggregation_bytes, 1, 1ULL << 40},
                                                 {"dynvarsize", &Options::variable_bytes, 1, 1ULL << 40}});

// These tune the buffers between DTrace's kernel half and its consumer, and there are no such buffers here.
constexpr auto kNeedless =
    std::to_array<std::string_view>({"bufsize", "switchrate", "aggrate", "statusrate", "cleanrate"});

uint64_t parse_size(std::string_view name, std::string_view text, uint64_t least, uint64_t most) {
  const size_t unit = text.empty() ? std::string_view::npos
                                   : std::string_view("kmg").find(static_cast<char>(std::tolower(text.back())));
  const size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  const auto number = parse_number<uint64_t>(text.substr(0, text.size() - (shift == 0 ? 0 : 1)));
  if (!number || *number > most >> shift || *number << shift < least) {
    throw UsageError("the option {} takes a number from {} to {}, not '{}'", name, least, most, text);
  }
  return *number << shift;
}

}  // namespace

void Options::set(std::string_view setting) {
  const std::string_view name = trim(setting.substr(0, setting.find('=')));
  const bool has_value = setting.find('=') != std::string_view::npos;
  const std::string_view value = has_value ? trim(setting.substr(setting.find('=') + 1)) : "";
  if (const auto* found = std::ranges::find(kSwitches, name, &Switch::name); found != kSwitches.end()) {
    if (has_value) throw UsageError("the option {} takes no value", name);
    this->*found->field = true;
  } else if (const auto* amount = std::ranges::find(kAmounts, name, &Amount::name); amount != kAmounts.end()) {
    this->*amount->field = parse_size(name, value, amount->least, amount->most);
  } else if (name == "cpu") {
    cpu = static_cast<int>(parse_size(name, value, 0, INT32_MAX));
  } else if (std::ranges::count(kNeedless, name) == 0) {
    throw UsageError("the option '{}' is not supported", name);
  }
}

}  // namespace stipple::probes
