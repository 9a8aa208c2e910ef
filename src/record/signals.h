#pragma once

#include <csignal>
#include <optional>

#include "base/file.h"

namespace stipple {

// Takes over the signals that concern a recording, for this thread and those that it starts, and delivers them through
// a descriptor. Create it after the command is forked, so that the command keeps its own settings.
class Signals {
 public:
  struct Received {
    int number;
    bool from_terminal;  // The command is in this process group, so it got the signal as well.
  };

  // Unless `take_over`, it touches no signal, and only wake() makes the descriptor readable.
  explicit Signals(bool take_over = true);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  int descriptor() const { return descriptor_.get(); }
  // Does not wait.
  std::optional<Received> next();
  // Any thread may call it.
  void wake() const;

 private:
  bool take_over_;
  sigset_t previous_{};
  Descriptor descriptor_;
};

// Whether any Signals has delivered a Ctrl-C from the terminal.
bool got_keyboard_interrupt();
// Ends this process as the signal would if nothing had taken it over.
void die_of(int signal);

}  // namespace stipple
