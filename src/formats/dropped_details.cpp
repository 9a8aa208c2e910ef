#include "formats/dropped_details.h"

#include <fmt/format.h>

#include <algorithm>

namespace stipple {

std::vector<std::string> DroppedDetails::notes(const Profile& profile) const {
  const unsigned dropped = seen_ & unsupported_;
  const auto has_id = [](const Thread& thread) { return thread.tid != kUnknownId || thread.pid != kUnknownId; };
  std::vector<std::string_view> names;
  if (dropped & kTimes) names.emplace_back("timestamps");
  if (dropped & kCpus) names.emplace_back("CPU numbers");
  if (dropped & kThreadIds && std::ranges::any_of(profile.threads(), has_id)) names.emplace_back("thread ids");
  if (dropped & kPayloads) names.emplace_back("hardware details");
  if (names.empty()) return {};
  return {fmt::format("This format leaves out the samples' {}{}{}.", fmt::join(names.begin(), names.end() - 1, ", "),
                      names.size() > 1 ? " and " : "", names.back())};
}

}  // namespace stipple
