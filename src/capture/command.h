#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace stipple {

// A command that is forked at once and runs when it is released, so that events can be opened on it in between.
// It keeps this process's terminal, process group, descriptors, limits and signal settings as they are at the fork.
class Command {
 public:
  struct Ending {
    int status = 0;  // As a shell gives it: the exit code, or 128 plus the signal.
    int signal = 0;
    uint64_t user_time = 0;  // With the descendants that it waited for.
    uint64_t kernel_time = 0;

    // What a shell would have said of a signal that killed it; empty if nothing.
    std::string remark() const;
  };

  explicit Command(std::vector<std::string> arguments);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  // A command that was never released ends without running. One that was is left alone.
  ~Command();

  int32_t pid() const { return pid_; }
  const std::string& program() const { return arguments_.front(); }

  void release();
  bool is_released() const { return released_; }
  // Waits for the exec, and throws if it failed. It blocks only if the exec does, so it may be left to any thread.
  void confirm_start() const;
  // Does not wait.
  const std::optional<Ending>& ending();
  void send(int signal) const;
  // A signal that asks a stopped command to end has no effect until it runs.
  void resume_if_stopped() const;
  void terminate() const;

 private:
  std::vector<std::string> arguments_;
  int32_t pid_ = 0;
  Descriptor channel_;  // Carries the release to the child, and the errno of a failed exec back.
  bool released_ = false;
  std::optional<Ending> ending_;
};

}  // namespace stipple
