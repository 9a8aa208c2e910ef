#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <future>

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cli/command.h"
#include "cli/dates.h"
#include "cli/record_flags.h"
#include "cli/survivors.h"
#include "cli/top/live_view.h"
#include "record/runtimes.h"

namespace stipple {
namespace {

constexpr uint64_t kPatience = kSecond;

// While it lives, those standard streams that are terminals lead nowhere. A command that is forked meanwhile then
// neither writes over the view nor takes its keys.
class MutedTerminal {
 public:
  MutedTerminal() {
    const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
      if (isatty(stream) == 0) continue;
      kept_[stream] = Descriptor(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
      dup2(nowhere.get(), stream);
    }
  }
  ~MutedTerminal() {
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
      if (kept_[stream]) dup2(kept_[stream].get(), stream);
    }
  }

 private:
  std::array<Descriptor, STDERR_FILENO + 1> kept_;
};

void parse(Arguments arguments, RecordOptions& recording, std::vector<std::string>& runtimes,
           top::LiveView::Options& view) {
  std::vector<std::string> keys;
  bool by_total = false;
  bool no_cgroup = false;
  const auto seconds = [](uint64_t& variable, const char* flag) {
    return [&variable, flag](const std::string& text) { variable = parse_duration(text, flag); };
  };
  Flags flags("top", "Shows where the time goes as it goes. Press ? for the keys.",
              "  stipple top -p 1234\n  stipple top -- ./server\n  sudo stipple top --by cgroup");
  flags.list("-s,--by,--sort", "KEY", keys, "One row for each function, module, thread, process, cgroup or cpu");
  flags.flag("--total", by_total, "Order by total time, not self time");
  flags.option("--window", "TIME", seconds(view.window, "--window"), "How far back the view reaches (default: 10s)");
  flags.option("--interval", "TIME", seconds(view.interval, "--interval"), "How often it is updated (default: 1s)");
  flags.text("-o,--output", "FILE", view.path, fmt::format("What the w key offers (default: {})", kDefaultProfile));
  flags.each("--source-dir", "DIR", view.annotation.source_directories, "Where source files have moved to");
  flags.flag("--no-cgroup", no_cgroup, "Leave the command in its cgroup, and miss short processes");
  flags.list("--runtimes", "NAME", runtimes, "As in 'record', set up node, java, python, dotnet, go, all or none");
  declare_sampling(flags, recording);
  declare_target(flags, recording.target);
  flags.parse(arguments);
  view.first = {.keys = parse_keys(keys), .order = by_total ? top::View::Order::kTotal : top::View::Order::kSelf};
  Target& target = recording.target;
  target.may_create_cgroup = !no_cgroup;
  if (target.is_command() && target.command.empty()) target.all_cpus = true;
}

// The view has a thread of its own meanwhile. Returns nothing if the user quit.
std::optional<Recorder::Stop> record_beside(top::LiveView& view, Recorder& recorder, top::LiveSamples& samples) {
  std::atomic<bool> recording = true;
  top::Screen::take_signals(false);
  std::future<bool> stayed = start_task([&] {
    top::Screen::take_signals(true);
    const absl::Cleanup stop_recording = [&] { recorder.request_stop(); };
    while (recording) {
      if (!view.step()) return false;
    }
    return true;
  });
  absl::Cleanup stop_view = [&] { recording = false; };
  const Recorder::Stop stop = recorder.record(samples, [&] { samples.hand_over(); });
  samples.hand_over();
  std::move(stop_view).Invoke();
  const bool stays = stayed.get() && stop != Recorder::Stop::kInterrupted;
  top::Screen::take_signals(true);
  return stays ? std::optional(stop) : std::nullopt;
}

int run_top(Arguments arguments) {
  RecordOptions options;
  top::LiveView::Options view_options{.interval = kSecond, .window = 10 * kSecond, .path = kDefaultProfile};
  std::vector<std::string> runtimes;
  parse(arguments, options, runtimes, view_options);

  Profile profile;
  profile.origin.facts["producer"] = "stipple " STIPPLE_VERSION;
  prepare_runtimes(runtimes, options, profile.quality);
  std::optional<Recorder> recorder;
  {
    const MutedTerminal muted;
    recorder.emplace(std::move(options), profile);
  }
  top::LiveSamples samples(profile, view_options.window, has_key(view_options.first.keys, Key::kCpu));
  samples.hand_over();
  int status = 0;
  int32_t survivor = kUnknownId;
  std::string orphans;
  {
    top::Screen screen;
    top::LiveView view(screen, samples, std::move(view_options));
    const auto stop = record_beside(view, *recorder, samples);
    const auto ending = stop == Recorder::Stop::kTargetEnded ? recorder->wait_for_command(0) : std::nullopt;
    if (ending) status = ending->status;
    recorder->terminate_command();
    if (!recorder->wait_for_command(kPatience)) survivor = recorder->command_pid();
    if (!ending) orphans = recorder->survivors();
    // This leaves the signals to the screen, so that Ctrl-C ends what follows.
    recorder.reset();
    view.end(status == 0 ? "Ended" : fmt::format("Ended with status {}", status));
    while (stop && view.step()) {
    }
  }
  if (survivor != kUnknownId) tell_user(fmt::format("the command, process {}, did not end on SIGTERM", survivor));
  tell_survivors(orphans);
  return status;
}

}  // namespace

extern const Subcommand top_command{"top", Subcommand::Group::kRecord, "Show where the time goes, live", run_top};

}  // namespace stipple
