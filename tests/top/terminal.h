// A real terminal to type into and read from: tmux, on a socket of its own in the sandbox.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <thread>

#include "support/sandbox.h"

namespace stipple::test {

class Terminal : public ::testing::Test {
 protected:
  void TearDown() override { sandbox.run(std::string(kTmux) + "kill-server"); }

  // Runs `script` on 100 columns and 24 lines, and then prints "status N" and waits.
  void start(std::string_view script) const {
    sandbox.write("session", fmt::format("trap : INT\n{}\necho \"status $?\"; exec sleep 200\n", script));
    tmux("new-session -d -x 100 -y 24 bash session");
  }
  std::string tmux(std::string_view words) const { return sandbox.output(fmt::format("{}{}", kTmux, words)); }
  void press(std::string_view keys) const { tmux(fmt::format("send-keys {}", keys)); }
  std::string screen(std::string_view flags = "") const { return tmux(fmt::format("capture-pane -p {}", flags)); }

  // Waits for the screen to match.
  ::testing::AssertionResult becomes(const ::testing::Matcher<std::string>& wanted) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    for (std::string text; !wanted.Matches(text = screen());) {
      if (std::chrono::steady_clock::now() > deadline)
        return ::testing::AssertionFailure() << "the screen is\n" << text;
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
    }
    return ::testing::AssertionSuccess();
  }
  // In `pattern`, a dot also matches a newline.
  ::testing::AssertionResult shows(const std::string& pattern) const {
    return becomes(::testing::ContainsRegex(pattern));
  }

  Sandbox sandbox;

 private:
  static constexpr std::string_view kTmux = "env -u NO_COLOR LC_ALL=C.UTF-8 tmux -u -f /dev/null -S ./tmux.socket ";
};

}  // namespace stipple::test
