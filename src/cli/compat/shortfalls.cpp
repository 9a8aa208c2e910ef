#include "cli/compat/shortfalls.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"

namespace stipple::compat {

void tell_shortfalls(const Quality& quality) {
  for (const CounterInfo& info : all_counters()) {
    const uint64_t count = quality[info.counter];
    if (count == 0) continue;
    if (info.shortfall == Shortfall::kLost)
      tell_user(fmt::format("{} lost: {}", count_of(count, "sample"), info.cause));
    if (info.shortfall == Shortfall::kPaused)
      tell_user(fmt::format("paused {}: {}", count_of(count, "time"), info.cause));
    if (info.shortfall == Shortfall::kCut) tell_user(fmt::format("{} cut: {}", count_of(count, "stack"), info.cause));
    if (info.counter == Counter::kUnnamedNoBinary) {
      tell_user(fmt::format("{} without a name: {}", count_of(count, "frame"), info.cause));
    }
  }
  for (const std::string& note : quality.notes()) tell_user(note);
}

}  // namespace stipple::compat
