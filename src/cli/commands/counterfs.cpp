#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "analysis/totals.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/binary_output.h"
#include "cli/command.h"
#include "cli/dry_run.h"
#include "cli/record_flags.h"
#include "counterfs/mount.h"
#include "formats/stipple/writer.h"
#include "model/tee.h"
#include "ui/terminal.h"
#include "ui/verdict_text.h"

namespace stipple {
namespace {

using counterfs::RecorderProcess;

void record_to_file(Recorder& recorder, const std::string& path, const RecorderProcess::Reporter& reporter) {
  Output output = create_binary_output(path);
  StippleWriter writer(reporter.profile, output);
  Totals totals;
  totals.pass_to(writer);
  Tee both(totals, reporter.samples);
  recorder.record(both, [&] {
    writer.checkpoint();
    reporter.tick();
  });
  writer.finish();
  tell_user(fmt::format("wrote {} to {}", count_of(totals.samples(), "sample"), output.finish()));
  const Verdict verdict = judge(reporter.profile.quality, totals.samples());
  write_all(STDERR_FILENO, as_bytes(verdict_text(verdict, terminal_width(STDERR_FILENO))));
}

void record(const RecordOptions& options, const std::string& path, const RecorderProcess::Reporter& reporter) {
  reporter.profile.origin.facts["producer"] = "stipple " STIPPLE_VERSION;
  Recorder recorder(options, reporter.profile);
  if (path.empty()) {
    recorder.record(reporter.samples, reporter.tick);
  } else {
    record_to_file(recorder, path, reporter);
  }
  reporter.finish();
  recorder.wait_for_command();
}

// The server waits for each recorder to start, so a recorder that opened a file of the mount would wait for ever.
void refuse_inside(const std::string& directory, const std::string& path) {
  namespace files = std::filesystem;
  std::error_code unreachable;
  const files::path top = files::canonical(directory, unreachable);
  const auto is_inside = [&](const files::path& place) {
    return !top.empty() && std::ranges::mismatch(top, files::weakly_canonical(place, unreachable)).in1 == top.end();
  };
  // From a working directory that the mount covers, a relative path still leads to the files beneath.
  if (files::path(path).is_relative() && is_inside(".")) return;
  if (is_inside(files::absolute(path, unreachable))) throw UsageError("the mount on {} would hide {}", directory, path);
}

int run_counterfs(Arguments arguments) {
  RecordOptions options;
  counterfs::MountOptions mount{.cpus = online_cpus(), .explain = tell_user};
  std::string directory;
  std::string path;
  std::string sysfs;
  const auto cpu_type = [&](const std::string& type) {
    if (type != "timer") throw UsageError("--cpu-type takes only 'timer', not '{}'", type);
    mount.reports_timer = true;
  };
  Flags flags("counterfs", "Mounts OProfile's counter file system, and serves it until it is unmounted.",
              "  sudo stipple counterfs /dev/oprofile\n  stipple counterfs mount -o profile.stipple -p 1234");
  flags.positional("DIR", directory, "Where to mount it");
  flags.text("-o,--output", "FILE", path, "Also write each recording here");
  flags.option("--cpu-type", "timer", cpu_type, "Report the type 'timer', and still use the hardware");
  flags.flag("--timer", mount.forces_timer, "Use the timer, whatever hardware there is");
  flags.count("-F,--freq", "HZ", options.sampling.frequency, "The timer's samples a second");
  flags.text("--sysfs", "DIR", sysfs, "Have the files of the machine whose sysfs is copied here; 'enable' only plans");
  declare_target(flags, options.target);
  flags.parse(arguments);

  struct stat status {};
  if (directory.empty()) throw UsageError("give the directory to mount on");
  if (stat(directory.c_str(), &status) != 0) throw Error("cannot mount {}: {}", directory, describe_errno());
  if (!S_ISDIR(status.st_mode)) throw Error("cannot mount {}: it is not a directory", directory);
  if (!path.empty()) refuse_inside(directory, path);
  if (!sysfs.empty()) refuse_inside(directory, sysfs);
  if (!options.target.command.empty()) refuse_inside(directory, options.target.command.front());
  if (options.target.is_command() && options.target.command.empty()) options.target.all_cpus = true;
  mount.writes_file = !path.empty() || !sysfs.empty();

  const auto start = [&](const std::vector<counterfs::Selection>& events, const RecorderProcess::Reporter& reporter) {
    for (const counterfs::Selection& selected : events) options.sampling.events.push_back(selected.event);
    if (sysfs.empty()) return record(options, path, reporter);
    print_dry_run(options, sysfs);
    reporter.finish();
  };
  const auto hardware = counterfs::Hardware::of(sysfs.empty() ? Machine::local() : Machine::copied_to(sysfs),
                                                read_file((sysfs.empty() ? "/proc" : sysfs) + "/sysinfo").value_or(""));
  RecorderProcess recorder(start, tell_user);
  counterfs::CounterFiles files(hardware, std::move(mount), recorder);
  counterfs::serve(directory, files, recorder,
                   [&] { tell_user(fmt::format("mounted {}; Ctrl-C unmounts it", directory)); });
  return 0;
}

}  // namespace

extern const Subcommand counterfs_command{"counterfs", Subcommand::Group::kRecord,
                                          "Mount OProfile's counter file system", run_counterfs};

}  // namespace stipple
