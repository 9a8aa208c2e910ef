// Moves about the pages of a profile with the keyboard. `top` and `report -i` are this, with different samples.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/pages.h"
#include "cli/top/screen.h"

namespace stipple::top {

class Explorer {
 public:
  // `more_keys` is the owner's part of the help: a line for each key that press() leaves to it.
  Explorer(Screen& screen, const Profile& profile, View first, Annotator::Options options, std::string more_keys = "");

  // `state` says which samples these are.
  void show(Snapshot snapshot, std::string state);
  void set_state(std::string state) { state_ = std::move(state); }
  // Puts a message on the last line until the next key.
  void tell(std::string_view message);
  // Lets the user edit `text` on the last line, and passes it to `accept` on Enter.
  void ask(std::string question, std::string text, std::function<void(const std::string&)> accept);

  void draw();
  // Returns false if the key means nothing here.
  bool press(int key);
  bool has_quit() const { return quit_; }

 private:
  // A page that is open.
  struct Place {
    View view;
    size_t cursor = 0;
    size_t first_shown = 0;
    std::optional<size_t> followed;  // The line that the user chose, which the cursor stays on.
  };
  struct Prompt {
    std::string question;
    std::string text;
    std::function<void(const std::string&)> accept;  // Null for the filter, which follows each key.
  };

  Place& place() { return places_.back(); }
  size_t rows() const;
  const Line* selected() const;
  void lay_out();
  std::string last_line() const;

  void edit(int key);
  bool move_cursor(int key);
  bool rearrange(int key);
  bool navigate(int key);
  void open(View::Kind kind, std::optional<FunctionId> function);

  Screen& screen_;
  const Profile& profile_;
  Pages pages_;
  std::string more_keys_;
  Snapshot snapshot_;
  std::string state_;
  EventId event_{};
  std::vector<Place> places_;
  std::optional<Page> page_;  // Nothing if it must be laid out again.
  std::optional<Prompt> prompt_;
  std::string message_;
  bool quit_ = false;
};

}  // namespace stipple::top
