#include "formats/export_names.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace stipple {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string printable_utf8(std::string_view text) {
  return printable(nlohmann::json::parse(json_string(text)).get_ref<const std::string&>());
}

std::string thread_label(const Thread& thread) {
  return thread.name.empty() && thread.tid != kUnknownId ? fmt::format(":{}", thread.tid) : thread.name;
}

std::string_view profile_title(const Profile& profile) {
  const std::string_view target = profile.origin.fact("target");
  return target.empty() ? "Profile" : target;
}

void list_frames(const Profile& profile, StackId stack, const ExportOptions& options, std::vector<FrameId>& frames) {
  frames.clear();
  profile.for_each_frame(stack, [&](FrameId frame) {
    if (options.inlined_frames || !profile.function_of(frame).inlined) frames.push_back(frame);
  });
  std::ranges::reverse(frames);
}

}  // namespace stipple
