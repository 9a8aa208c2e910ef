#include "cli/top/screen.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/clock.h"
#include "base/saved_actions.h"
#include "binary/shared_library.h"
#include "ui/terminal.h"

// Its macros have names such as erase and move.
#define NCURSES_NOMACROS
#include <curses.h>

namespace stipple::top {
namespace {

constexpr int kEscapeMilliseconds = 50;
constexpr short kWarmPair = 1;
constexpr short kHotPair = 2;

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};

std::atomic<int> caught_signal = 0;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int translate(int key) {
  using Pair = std::pair<int, int>;
  static constexpr auto kKeys = std::to_array<Pair>({{ERR, kNoKey},
                                                     {KEY_UP, kUp},
                                                     {KEY_DOWN, kDown},
                                                     {KEY_LEFT, kLeft},
                                                     {KEY_RIGHT, kRight},
                                                     {KEY_PPAGE, kPageUp},
                                                     {KEY_NPAGE, kPageDown},
                                                     {KEY_HOME, kHome},
                                                     {KEY_END, kEnd},
                                                     {KEY_RESIZE, kResized},
                                                     {KEY_ENTER, kEnter},
                                                     {KEY_BACKSPACE, kBackspace},
                                                     {'\b', kBackspace}});
  const auto* const known = std::ranges::find(kKeys, key, &Pair::first);
  return known != kKeys.end() ? known->second : std::min<int>(key, kNoKey);
}

}  // namespace

struct Screen::Curses {
  SharedLibrary library{"libncursesw.so.6", "draw on the terminal"};
  STIPPLE_IMPORT(library, newterm);
  STIPPLE_IMPORT(library, endwin);
  STIPPLE_IMPORT(library, tigetstr);
  STIPPLE_IMPORT(library, cbreak);
  STIPPLE_IMPORT(library, noecho);
  STIPPLE_IMPORT(library, keypad);
  STIPPLE_IMPORT(library, nodelay);
  STIPPLE_IMPORT(library, set_escdelay);
  STIPPLE_IMPORT(library, curs_set);
  STIPPLE_IMPORT(library, start_color);
  STIPPLE_IMPORT(library, use_default_colors);
  STIPPLE_IMPORT(library, init_pair);
  STIPPLE_IMPORT(library, getmaxx);
  STIPPLE_IMPORT(library, getmaxy);
  STIPPLE_IMPORT(library, werase);
  STIPPLE_IMPORT(library, wattr_set);
  STIPPLE_IMPORT(library, mvwaddstr);
  STIPPLE_IMPORT(library, wrefresh);
  STIPPLE_IMPORT(library, wgetch);

  SavedActions ending_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  // Not the standard streams, which may carry a profile or a command's output.
  std::unique_ptr<FILE, FileCloser> terminal{std::fopen("/dev/tty", "r+e")};
  WINDOW* window = nullptr;
  bool coloured = false;
};

Screen::Screen() : curses_(std::make_unique<Curses>()) {
  Curses& curses = *curses_;
  // Before newterm(), which would otherwise handle some of them by exiting with 1.
  curses.ending_signals.catch_with([](int number) { caught_signal = number; });
  if (!curses.terminal) throw Error("there is no terminal to draw on; 'stipple record' and 'stipple report' need none");
  std::setlocale(LC_CTYPE, "");
  const bool known = curses.newterm(nullptr, curses.terminal.get(), curses.terminal.get()) != nullptr;
  if (!known || curses.tigetstr("cup") == nullptr) {
    if (known) curses.endwin();
    throw Error("cannot draw on a terminal of the type '{}'; set TERM to one such as xterm", setting("TERM"));
  }
  curses.window = *curses.library.find<WINDOW*>("stdscr");
  curses.cbreak();
  curses.noecho();
  curses.keypad(curses.window, true);
  curses.nodelay(curses.window, true);
  curses.set_escdelay(kEscapeMilliseconds);
  curses.curs_set(0);
  curses.coloured = setting("NO_COLOR").empty() && curses.start_color() == OK && curses.use_default_colors() == OK &&
                    curses.init_pair(kWarmPair, COLOR_YELLOW, -1) == OK &&
                    curses.init_pair(kHotPair, COLOR_RED, -1) == OK;
}

Screen::~Screen() { curses_->endwin(); }

size_t Screen::width() const { return curses_->getmaxx(curses_->window); }
size_t Screen::height() const { return curses_->getmaxy(curses_->window); }
void Screen::blank() { curses_->werase(curses_->window); }
void Screen::show() { curses_->wrefresh(curses_->window); }

void Screen::put(size_t row, std::string_view text, Style style) {
  std::string line = shorten(text, width());
  if (style == Style::kBar) line.append(width() - display_width(line), ' ');
  const attr_t attributes = style == Style::kBar ? A_REVERSE : style >= Style::kHot ? A_BOLD : A_NORMAL;
  const short pair = style == Style::kHot ? kHotPair : style == Style::kWarm ? kWarmPair : short{0};
  curses_->wattr_set(curses_->window, attributes, curses_->coloured ? pair : short{0}, nullptr);
  curses_->mvwaddstr(curses_->window, static_cast<int>(row), 0, line.c_str());
}

int Screen::next_key(uint64_t timeout) {
  if (caught_signal != 0) return kLeave;
  if (const int key = curses_->wgetch(curses_->window); key != ERR) return translate(key);
  // ncurses cannot tell a terminal that has gone from one that is silent.
  pollfd terminal{fileno(curses_->terminal.get()), POLLIN, 0};
  poll(&terminal, 1, static_cast<int>(timeout / kMillisecond));
  return (terminal.revents & (POLLHUP | POLLERR)) != 0 ? kLeave : translate(curses_->wgetch(curses_->window));
}

int Screen::ending_signal() { return caught_signal; }

void Screen::take_signals(bool here) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGWINCH, SIGTSTP}) sigaddset(&signals, number);
  pthread_sigmask(here ? SIG_UNBLOCK : SIG_BLOCK, &signals, nullptr);
}

}  // namespace stipple::top
