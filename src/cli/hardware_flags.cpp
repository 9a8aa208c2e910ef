#include "cli/hardware_flags.h"

#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "cli/units.h"

namespace stipple {

void RowFlags::declare(Flags& flags) {
  flags.count("-n,--limit", "ROWS", limit, fmt::format("At most so many rows in a table (default: {})", kDefaultRows));
  flags.flag("--all", all, "Every row");
  flags.flag("--json", json, "Print JSON, with every row unless limited");
}

HardwarePage RowFlags::page(const ProfileInput& input, Output& output) const {
  return {.summary = {input.profile(), input.totals(), input.format()},
          .lines = input.line_finder(),
          .limit = limit != 0    ? limit
                   : all || json ? SIZE_MAX
                                 : kDefaultRows,
          .output = output};
}

void declare_size(Flags& flags, const std::string& name, uint64_t& variable, uint64_t most, const std::string& help) {
  const auto parse = [name, &variable, most](const std::string& text) {
    variable = bytes_of(text).value_or(0);
    if (!std::has_single_bit(variable) || variable > most) {
      throw UsageError("{} takes a power of two up to {}, such as 64 or 4K, not '{}'", name, format_size(most), text);
    }
  };
  flags.option(name, "BYTES", parse, fmt::format("{} (default: {})", help, variable));
}

void fail_for_lack_of(const ProfileInput& input, std::string_view what, std::string_view remedy) {
  if (input.totals().samples() == 0) throw Error("this profile has no samples");
  if (input.matched() == 0) throw Error("no samples match the filters");
  throw Error("none of the {} has {}; {}", count_of(input.matched(), "sample"), what, remedy);
}

}  // namespace stipple
