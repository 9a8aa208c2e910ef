// The controlling terminal as a whole screen, through ncurses. One thread at a time may use it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace stipple::top {

// What next_key() returns besides the bytes of text.
enum Keystroke : int {
  kEnter = '\n',
  kEscape = 27,
  kBackspace = 127,
  kNoKey = 256,
  kUp,
  kDown,
  kLeft,
  kRight,
  kPageUp,
  kPageDown,
  kHome,
  kEnd,
  kResized,
  kHungUp,
};

enum class Style : uint8_t { kPlain, kWarm, kHot, kTitle, kBar };

class Screen {
 public:
  // Throws if there is no terminal, or it cannot move its cursor.
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  size_t width() const;
  size_t height() const;

  // Starts a frame, which show() then puts on the terminal.
  void blank();
  // `text` is printable, and is cut to fit.
  void put(size_t row, std::string_view text, Style style = Style::kPlain);
  void show();

  // Waits for at most `timeout` nanoseconds.
  int next_key(uint64_t timeout);

  // ncurses draws in its handlers for Ctrl-Z and resizing, so only the thread that uses the screen may take those.
  static void take_signals(bool here);

 private:
  struct Curses;

  std::unique_ptr<Curses> curses_;
};

}  // namespace stipple::top
