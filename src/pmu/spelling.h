// Names of events, PMUs and terms match whatever their case, and with '-' and '_' as one letter.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace stipple {

// The one spelling that all spellings of a name share.
std::string plain_spelling(std::string_view name);
inline bool same_name(std::string_view one, std::string_view other) {
  return one.size() == other.size() && plain_spelling(one) == plain_spelling(other);
}

// "; did you mean A or B?" with the known names that are nearest to `name`, or nothing if none is near.
std::string suggest_names(std::string_view name, std::span<const std::string> known);

}  // namespace stipple
