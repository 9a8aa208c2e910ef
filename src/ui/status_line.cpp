#include "ui/status_line.h"

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

// Not in the background, not while a program draws the whole screen, and not after Ctrl-S.
bool may_draw() {
  termios mode{};
  pollfd terminal{STDERR_FILENO, POLLOUT, 0};
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return (foreground < 0 || foreground == getpgrp()) && tcgetattr(STDERR_FILENO, &mode) == 0 &&
         (mode.c_lflag & ICANON) != 0 && poll(&terminal, 1, 0) == 1;
}

}  // namespace

StatusLine::StatusLine(bool enabled) {
  const char* kind = std::getenv("TERM");
  enabled_ = enabled && isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void StatusLine::show(std::string_view text) {
  const size_t length = std::max(text.size(), shown_);
  if (!enabled_ || length == 0 || !may_draw()) return;
  const size_t known = terminal_width(STDERR_FILENO);
  const size_t width = known == kUnlimitedWidth ? 80 : known;
  if (length >= width) return;
  // Save the cursor, go to a column, write, and restore the cursor.
  write_all(STDERR_FILENO, as_bytes(fmt::format("\0337\033[{}G{:>{}}\0338", width - length, text, length)));
  shown_ = text.size();
}

}  // namespace stipple
