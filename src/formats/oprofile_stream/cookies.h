#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace stipple::oprofile {

using CookiePaths = std::unordered_map<uint64_t, std::string>;

// Reads lines of a cookie, blanks and a path. Blank lines and those that start with # are passed over.
CookiePaths read_cookies(const std::string& path);

}  // namespace stipple::oprofile
