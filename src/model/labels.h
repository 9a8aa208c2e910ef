// The facts that tell one machine or service of a fleet from another.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/profile.h"

namespace stipple {

using Facts = std::map<std::string, std::string>;

constexpr const char* kHostFact = "host";
constexpr const char* kServiceFact = "service";
// Comes before the key of each of the user's own labels.
constexpr std::string_view kLabelPrefix = "label.";
// Files with the same value follow one another, and never overlap.
constexpr const char* kSeriesFact = "series";

inline bool is_label(std::string_view key) {
  return key == kHostFact || key == kServiceFact || key.starts_with(kLabelPrefix);
}

// The labels of the file that a thread came from, in a profile that may be merged from several.
using LabelFinder = std::function<const Facts&(ThreadId)>;

}  // namespace stipple
