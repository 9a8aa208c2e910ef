#include "record/counting_run.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/saved_actions.h"
#include "capture/counters.h"
#include "capture/procfs.h"
#include "record/recorder.h"

namespace stipple {
namespace {

// A counter without a ring cannot be polled for its thread's end, so /proc is looked at this often.
constexpr uint64_t kWatchInterval = 20 * kMillisecond;
// Starting and exiting are not counted either, so some shortfall is usual.
constexpr uint64_t kUsualShortfall = 100 * kMillisecond;

// A run changes these, and the command of the next must not inherit that.
class SavedSettings {
 public:
  SavedSettings() { getrlimit(RLIMIT_NOFILE, &descriptors_); }
  ~SavedSettings() { setrlimit(RLIMIT_NOFILE, &descriptors_); }

 private:
  SavedActions actions_{SIGPIPE, SIGXFSZ, SIGCHLD};
  rlimit descriptors_{};
};

class OpenRun {
 public:
  explicit OpenRun(const CountingRun& plan)
      : plan_(plan), command_(plan.command.empty() ? nullptr : std::make_unique<Command>(plan.command)) {
    allow_most_descriptors();
    for (const auto& [target, events] : plan.parts) {
      counters_.emplace_back(events, target, command_.get());
      processes_.insert(processes_.end(), target.processes.begin(), target.processes.end());
      threads_.insert(threads_.end(), target.threads.begin(), target.threads.end());
    }
  }

  CountingRun::Ending run(const CountingRun::Receiver& receive) {
    const uint64_t start = now();
    for (Counters& counters : counters_) counters.start();
    if (command_) {
      command_->release();
      command_->confirm_start();
    }
    absl::Cleanup finish = [this] { wait_for_command(); };
    const uint64_t end = plan_.duration != 0 ? plan_.duration : UINT64_MAX;
    uint64_t due = plan_.interval != 0 ? plan_.interval : UINT64_MAX;
    for (uint64_t elapsed = 0; !interrupted_ && elapsed < end && !targets_ended(); elapsed = now() - start) {
      if (elapsed >= due) {
        receive(read(), elapsed);
        due = (elapsed / plan_.interval + 1) * plan_.interval;
      }
      wait(std::min({due - elapsed, end - elapsed, has_tasks() ? kWatchInterval : UINT64_MAX}));
    }
    for (Counters& counters : counters_) counters.stop();
    const uint64_t elapsed = now() - start;
    receive(read(), elapsed);
    if (!command_) return {.interrupted = interrupted_};
    // One that runs on is no longer meant to be counted.
    std::string shortfall = command_->ending() && !interrupted_ && elapsed < end ? describe_shortfall() : "";

    const bool time_up = elapsed >= end && !command_->ending();
    if (time_up) command_->terminate();
    std::move(finish).Invoke();
    const Command::Ending& ending = *command_->ending();
    if (time_up && ending.signal == SIGTERM) return {.interrupted = interrupted_};
    return {ending.status, interrupted_, interrupted_ ? "" : ending.remark(), std::move(shortfall)};
  }

 private:
  bool has_tasks() const { return !processes_.empty() || !threads_.empty(); }

  bool targets_ended() {
    if (command_ && command_->ending()) return true;
    return has_tasks() && std::ranges::all_of(processes_, [](int32_t id) { return has_ended(id, true); }) &&
           std::ranges::all_of(threads_, [](int32_t id) { return has_ended(id, false); });
  }

  void wait(uint64_t timeout) {
    pollfd signals{signals_.descriptor(), POLLIN, 0};
    const timespec limit{static_cast<time_t>(timeout / kSecond), static_cast<long>(timeout % kSecond)};
    ppoll(&signals, 1, &limit, nullptr);
    interrupted_ = pass_on_signals(signals_, command_.get()) || interrupted_;
  }

  void wait_for_command() {
    if (!command_) return;
    const uint64_t late = now() + kSecond;
    for (uint64_t time = now(); time < late && !command_->ending(); time = now()) wait(late - time);
    if (!command_->ending() && plan_.on_late_command) plan_.on_late_command();
    while (!command_->ending()) wait(UINT64_MAX);
  }

  std::string describe_shortfall() const {
    const uint64_t used = command_->ending()->user_time + command_->ending()->kernel_time;
    for (const Counters& counters : counters_) {
      const uint64_t followed = counters.followed_time().value_or(used);
      if (followed + std::max(kUsualShortfall, used / 3) >= used) continue;
      return fmt::format(
          "The counts cover only {:.3f} s of the command's {:.3f} s of CPU time. The kernel stops counting a process "
          "when it starts a set-user-ID or unreadable program; root can count that in a cgroup, or on all CPUs.",
          to_seconds(followed), to_seconds(used));
    }
    return "";
  }

  std::vector<std::vector<Count>> read() const {
    std::vector<std::vector<Count>> parts(counters_.size());
    std::ranges::transform(counters_, parts.begin(), &Counters::read);
    return parts;
  }

  const CountingRun& plan_;
  SavedSettings saved_;
  std::unique_ptr<Command> command_;
  Signals signals_;
  std::vector<Counters> counters_;
  std::vector<int32_t> processes_;
  std::vector<int32_t> threads_;
  bool interrupted_ = false;
};

}  // namespace

CountingRun::Ending CountingRun::run(const Receiver& receive) const { return OpenRun(*this).run(receive); }

}  // namespace stipple
