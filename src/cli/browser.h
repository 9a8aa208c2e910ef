#pragma once

#include <string>

namespace stipple {

// Whether there is a desktop, or a $BROWSER, to show a page on.
bool has_browser();
// Starts $BROWSER, or else xdg-open, on the file and leaves it running. Throws if it fails at once.
void open_in_browser(const std::string& path);

}  // namespace stipple
