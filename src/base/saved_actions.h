#pragma once

#include <csignal>
#include <initializer_list>
#include <utility>
#include <vector>

namespace stipple {

// Puts back, at its end, what these signals did at its start.
class SavedActions {
 public:
  SavedActions(std::initializer_list<int> signals) {
    for (const int number : signals) sigaction(number, nullptr, &saved_.emplace_back(number, Action{}).second);
  }
  SavedActions(const SavedActions&) = delete;
  SavedActions& operator=(const SavedActions&) = delete;
  ~SavedActions() {
    for (const auto& [number, action] : saved_) sigaction(number, &action, nullptr);
  }

  // Meanwhile `handler` takes those that were not ignored. It interrupts system calls.
  void catch_with(void (*handler)(int)) const {
    Action caught{};
    caught.sa_handler = handler;
    for (const auto& [number, action] : saved_) {
      if (action.sa_handler != SIG_IGN) sigaction(number, &caught, nullptr);
    }
  }

 private:
  using Action = struct sigaction;

  std::vector<std::pair<int, Action>> saved_;
};

}  // namespace stipple
