// The controlling terminal as a whole screen, through ncurses. One thread at a time may use it.
//
// While it lives, a signal that asks the process to end becomes the key kLeave, so that the terminal is given back.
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
  kLeave,  // The terminal has gone, or a signal has come.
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

  // The signal that kLeave stood for, or 0.
  static int ending_signal();
  // ncurses draws in its handlers for Ctrl-Z and resizing, so only the thread that uses the screen may take those.
  static void take_signals(bool here);

 private:
  struct Curses;

  std::unique_ptr<Curses> curses_;
};

}  // namespace stipple::top
