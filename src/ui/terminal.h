#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stipple {

constexpr size_t kUnlimitedWidth = SIZE_MAX;

// The columns of the terminal behind a descriptor. Elsewhere it is COLUMNS if that is set, and otherwise unlimited.
size_t terminal_width(int descriptor);

// The columns that text takes in the user's locale.
size_t display_width(std::string_view text);
// Text cut to at most `width` columns, with "..." for what is missing.
std::string shorten(std::string_view text, size_t width);
// Lines of at most `width` columns, each with its newline. The first starts with `lead`, and the rest line up with it.
std::string wrap(std::string_view lead, std::string_view text, size_t width);

}  // namespace stipple
