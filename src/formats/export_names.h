// Names come from other people's programs and may hold any bytes. These keep them text in every exported file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/exporter.h"

namespace stipple {

// Stands in for the stack of a sample that has none, where a viewer would otherwise hide the sample.
constexpr std::string_view kNoStackName = "[unknown]";

// `text` in quotes, as ASCII. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
// `text` as one line of UTF-8: control characters become \xNN, and bytes that are not UTF-8 become U+FFFD.
std::string printable_utf8(std::string_view text);

// The thread's name, or ":TID" as in perf, or nothing where the source has no threads.
std::string thread_label(const Thread& thread);
// What was profiled, for a title.
std::string_view profile_title(const Profile& profile);

// Replaces `frames` with those of `stack` that the options ask for, outermost first.
void list_frames(const Profile& profile, StackId stack, const ExportOptions& options, std::vector<FrameId>& frames);

}  // namespace stipple
