#include "cli/compat/oprofile_selectors.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "pmu/event_syntax.h"

namespace stipple::compat {
namespace {

constexpr std::string_view kImageTags = "image image-exclude lib-image lib-image-exclude";
constexpr std::string_view kNumberTags = "count unit-mask cpu tgid tid";
constexpr std::string_view kOtherTags = "session session-exclude archive event";

bool is_among(std::string_view tags, std::string_view tag) { return std::ranges::count(split(tags, ' '), tag) > 0; }

bool matches_image(std::span<const std::string> patterns, const std::string& image) {
  return matches_any(patterns, image) || matches_any(patterns, std::string(file_name(image)));
}

}  // namespace

bool matches_any(std::span<const std::string> patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

void Selectors::add(const std::string& word) {
  const size_t colon = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
  const std::string tag = colon != std::string::npos && word[colon] == ':' ? word.substr(0, colon) : "";
  const bool is_image = tag.empty() || is_among(kImageTags, tag);
  if (!is_image && !is_among(kNumberTags, tag) && !is_among(kOtherTags, tag)) {
    throw UsageError("there is no selector '{}:'", tag);
  }
  const auto parts =
      tag.empty() ? std::vector<std::string_view>{word} : split(std::string_view(word).substr(colon + 1), ',');
  if (parts.empty()) throw UsageError("'{}' needs a value", word);
  std::vector<std::string>& values = values_[tag];
  for (const std::string_view part : parts) {
    if (!is_among(kNumberTags, tag)) {
      values.emplace_back(part);
    } else if (const auto number = parse_event_number(part); number || part == "all") {
      values.push_back(number ? std::to_string(*number) : "*");
    } else {
      throw UsageError("{}: takes numbers or 'all', not '{}'", tag, part);
    }
    // Images are recorded by their real paths.
    if (std::error_code error; is_image && std::filesystem::exists(part, error)) {
      values.push_back(std::filesystem::canonical(part, error));
    }
  }
}

std::span<const std::string> Selectors::values(const std::string& tag) const {
  const auto found = values_.find(tag);
  return found != values_.end() ? found->second : std::span<const std::string>();
}

bool Selectors::allows(const std::string& tag, const std::string& text) const {
  return values(tag).empty() || matches_any(values(tag), text);
}

bool Selectors::selects(const oprofile::Context& context, const std::string& image) const {
  const auto passes = [&](const std::string& tag, const std::string& path) {
    return (values(tag).empty() || matches_image(values(tag), path)) && !matches_image(values(tag + "-exclude"), path);
  };
  return (passes("", context.program) || passes("", image)) && passes("image", context.program) &&
         passes("lib-image", image) && allows("event", context.event) &&
         allows("count", std::to_string(context.period)) && allows("unit-mask", std::to_string(context.unit_mask)) &&
         allows("cpu", std::to_string(context.cpu)) && allows("tgid", std::to_string(context.pid)) &&
         allows("tid", std::to_string(context.tid));
}

}  // namespace stipple::compat
