#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "analysis/totals.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/binary_output.h"
#include "cli/command.h"
#include "cli/dry_run.h"
#include "cli/record_flags.h"
#include "cli/record_run.h"
#include "cli/survivors.h"
#include "formats/stipple/writer.h"
#include "record/runtimes.h"
#include "record/stop_account.h"
#include "ui/status_line.h"
#include "ui/terminal.h"
#include "ui/verdict_text.h"

namespace stipple {
namespace {

// With the recorder's slowest tick on top, a sample is in the file within a second.
constexpr uint64_t kCheckpointInterval = 650 * kMillisecond;
constexpr uint64_t kStatusInterval = 190 * kMillisecond;
// How long a command may take to end on a signal before the user is told what Stipple is waiting for.
constexpr uint64_t kPatience = kSecond;

// Calls for something to be done now, and then at most once in each interval.
class Interval {
 public:
  explicit Interval(uint64_t length) : length_(length) {}

  bool is_due(uint64_t time) {
    if (time < next_) return false;
    next_ = time + length_;
    return true;
  }

 private:
  uint64_t length_;
  uint64_t next_ = 0;
};

Recorder::Stop record_to(Output& output, Recorder& recorder, const Profile& profile, Totals& totals, bool quiet,
                         std::function<void()> on_start) {
  StippleWriter writer(profile, output);
  totals.pass_to(writer);
  StatusLine status(!quiet);
  Interval checkpoints(kCheckpointInterval);
  Interval updates(kStatusInterval);
  const Recorder::Stop stop = recorder.record(totals, [&] {
    if (on_start) std::exchange(on_start, nullptr)();
    const uint64_t time = now();
    if (checkpoints.is_due(time)) writer.checkpoint();
    if (!status.enabled() || totals.samples() + (time - profile.origin.start_time) / kSecond == 0 ||
        !updates.is_due(time))
      return;
    const uint64_t lost = profile.quality.total(Shortfall::kLost);
    status.show(fmt::format("[stipple {:.0f} s, {}{}]", to_seconds(time - profile.origin.start_time),
                            count_of(totals.samples(), "sample"),
                            lost == 0 ? "" : fmt::format(", {} lost", with_commas(lost))));
  });
  writer.finish();
  return stop;
}

// Returns the status to pass on.
int wait_for_command(Recorder& recorder, Recorder::Stop stop) {
  if (stop == Recorder::Stop::kTimeUp) recorder.terminate_command();
  if (recorder.has_command() && !recorder.wait_for_command(kPatience)) {
    tell_user("the recording has ended; waiting for the command");
  }
  const auto ending = recorder.wait_for_command();
  if (stop == Recorder::Stop::kTimeUp) tell_survivors(recorder.survivors());
  return !ending || (stop == Recorder::Stop::kTimeUp && ending->signal == SIGTERM) ? 0 : ending->status;
}

}  // namespace

int run_record(Arguments arguments, const std::function<void()>& on_start) {
  RecordOptions options{.may_do_without_events = true};
  std::string path = kDefaultProfile;
  bool quiet = false;
  bool no_cgroup = false;
  bool stacks = false;
  bool dry_run = false;
  std::string sysfs;
  std::string method;
  std::vector<std::string> runtimes;
  Flags flags(
      "record", "Profiles a command, running processes, a cgroup or CPUs, with whole stacks.",
      "  stipple record -- make -j8\n  stipple record -p 1234 -d 10\n  sudo stipple record -a -F 99 -- sleep 30");
  flags.text("-o,--output", "FILE", path, fmt::format("Where to write (default: {})", kDefaultProfile));
  flags.flag("-q,--quiet", quiet, "Print no status and no verdict");
  flags.flag("--no-cgroup", no_cgroup, "Leave the command in its cgroup, and miss short processes");
  flags.list("--runtimes", "NAME", runtimes,
             "Set up node, java, python, dotnet, go, all or none (default: those detected)");
  flags.flag("-g", stacks, "Accepted as in perf; stacks are always recorded");
  flags.text("--call-graph", "METHOD", method, "The same; the method is chosen for each frame");
  flags.flag("--dry-run", dry_run, "Print the events that would be opened, and run nothing");
  flags.text("--sysfs", "DIR", sysfs, "With --dry-run, plan for the machine whose sysfs is copied here");
  declare_sampling(flags, options);
  flags.flag("--wall", options.wall, "Add the time that threads spend blocked or waiting for a CPU");
  flags.flag("--whole-stacks", options.whole_stacks, "Stop threads briefly to get stacks beyond 64 KiB");
  flags.exclude("--wall", "--whole-stacks");
  declare_details(flags, options.sampling);
  declare_target(flags, options.target);
  flags.parse(arguments);
  if (!sysfs.empty() && !dry_run) throw UsageError("--sysfs needs --dry-run");
  if (dry_run) {
    print_dry_run(options, sysfs);
    return 0;
  }
  options.target.may_create_cgroup = !no_cgroup;
  if (path == "-" && !options.target.command.empty())
    throw UsageError("-o - would mix the profile with the command's output");

  Profile profile;
  profile.origin.facts["producer"] = "stipple " STIPPLE_VERSION;
  prepare_runtimes(runtimes, options, profile.quality);
  // Opening a pipe waits for its reader, which must be over before the recorder takes the signals.
  std::error_code absent;
  auto pipe = std::filesystem::is_fifo(path, absent) ? std::optional(create_binary_output(path)) : std::nullopt;
  Recorder recorder(std::move(options), profile);
  Output output = pipe ? std::move(*pipe) : create_binary_output(path);
  Totals totals;
  Recorder::Stop stop{};
  try {
    stop = record_to(output, recorder, profile, totals, quiet, on_start);
    finish_output(output, path);
  } catch (const std::exception& error) {
    // The job goes on without the recording, and its own failure matters more.
    tell_failure(error);
    const int status = wait_for_command(recorder, Recorder::Stop::kFailed);
    return status != 0 ? status : 1;
  }
  const int status = wait_for_command(recorder, stop);
  if (quiet) {
    // This is harm to the job, not a remark on the profile.
    if (const uint64_t stops = profile.quality[Counter::kShortTransfers]) tell_user(short_transfer_warning(stops));
    return status;
  }
  tell_user(fmt::format("wrote {} to {} ({})", count_of(totals.samples(), "sample"), path, format_size(output.size())));
  write_all(STDERR_FILENO,
            as_bytes(verdict_text(judge(profile.quality, totals.samples()), terminal_width(STDERR_FILENO))));
  return status;
}

extern const Subcommand record_command{"record", Subcommand::Group::kRecord,
                                       "Profile a command, processes, a cgroup or CPUs",
                                       [](Arguments arguments) { return run_record(arguments, nullptr); }};

}  // namespace stipple
