#include "cli/survivors.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"

namespace stipple {

void tell_survivors(std::span<const int32_t> pids) {
  constexpr size_t kMostNamed = 20;
  if (pids.empty()) return;
  const auto named = pids.first(std::min(pids.size(), kMostNamed));
  tell_user(fmt::format("only the command was sent SIGTERM; of the processes that it started, these run on: {}{}",
                        fmt::join(named, " "),
                        named.size() < pids.size() ? fmt::format(" and {} more", pids.size() - named.size()) : ""));
}

}  // namespace stipple
