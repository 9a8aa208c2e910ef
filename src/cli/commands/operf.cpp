#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/guarded_files.h"
#include "cli/command.h"
#include "cli/compat/oprofile_session.h"
#include "formats/oprofile_tree/reader.h"

namespace stipple {

extern const Subcommand record_command;

namespace {

namespace fs = std::filesystem;

// Sets the current session aside for a run. It becomes the previous one only if the run leaves a recording.
class SessionTurn {
 public:
  explicit SessionTurn(const fs::path& current)
      : current_(current), aside_(current.parent_path() / fmt::format("replaced-{}", getpid())) {
    std::error_code error;
    if (fs::exists(current_)) fs::rename(current_, aside_, error);
    if (error) throw Error("cannot move {}: {}", current_.string(), error.message());
  }
  SessionTurn(const SessionTurn&) = delete;
  SessionTurn& operator=(const SessionTurn&) = delete;

  // Where a step fails, the old session stays under its other name.
  ~SessionTurn() {
    std::error_code error;
    const bool has_failed = fs::remove(current_, error) || !fs::exists(current_, error);
    if (!fs::exists(aside_, error)) return;
    const fs::path destination = has_failed ? current_ : current_.parent_path() / "previous";
    if (!has_failed) fs::remove_all(destination, error);
    fs::rename(aside_, destination, error);
  }

 private:
  fs::path current_;
  fs::path aside_;
};

unsigned next_run(const std::string& session) {
  const std::vector<std::string> names = oprofile::recordings_in(session);
  for (unsigned run = 1;; ++run) {
    const auto is_its = [&](const std::string& name) { return name.starts_with(fmt::format("run{}.", run)); };
    if (std::ranges::none_of(names, is_its)) return run;
  }
}

int run_operf(Arguments arguments) {
  std::vector<std::string> native;
  std::vector<std::string> command;
  std::string directory = compat::kOperfDirectory;
  std::string process;
  compat::Separation separation;
  bool whole_machine = false;
  bool append = false;
  bool always = false;
  const auto events = [&native](const std::string& text) { native.insert(native.end(), {"-e", text}); };
  const auto kernel = [](const std::string& path) {
    if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}", path, describe_errno());
    tell_user("--vmlinux is not needed: the kernel's names are taken from the running kernel");
  };
  Flags flags("operf", "Takes operf's flags, and runs 'stipple record' into a session for opreport and opannotate.",
              "  stipple operf ./server && stipple opreport -l\n  sudo stipple operf -s -e CPU_CLK_UNHALTED:500000");
  flags.text("-p,--pid", "PID", process, "A running process, until it ends or until Ctrl-C");
  flags.flag("-s,--system-wide", whole_machine, "Everything, until Ctrl-C");
  flags.option("-e,--events", "NAME:COUNT[:MASK[:KERNEL[:USER]]],...", events, "Default: cycles, or else the timer");
  flags.flag("-t,--separate-thread", separation.threads, "Have reports keep threads apart");
  flags.flag("-c,--separate-cpu", separation.cpus, "Have reports keep CPUs apart");
  flags.text("-d,--session-dir", "DIR", directory, "Default: oprofile_data");
  flags.flag("-a,--append", append, "Add to the current session");
  flags.flag("-g,--callgraph", always, "Always so: whole stacks are recorded");
  flags.flag("-l,--lazy-conversion", always, "Always so: nothing is converted during the run");
  flags.option("-k,--vmlinux", "FILE", kernel, "Not needed: the running kernel gives its names");
  flags.command(command);
  flags.parse(arguments);
  if (std::ranges::count(std::array{!command.empty(), !process.empty(), whole_machine}, true) != 1) {
    throw UsageError("give one of a command, --pid and --system-wide");
  }
  if (whole_machine) native.emplace_back("-a");
  if (!process.empty()) native.insert(native.end(), {"-p", process});

  const std::string session = directory + "/samples/current";
  std::optional<SessionTurn> turn;
  if (!append) turn.emplace(session);
  if (!create_private_folders(session)) throw Error("cannot create {}: {}", session, describe_errno());
  native.insert(native.end(), {"-o", session + "/" + compat::recording_name(next_run(session), separation), "--"});
  native.insert(native.end(), command.begin(), command.end());
  return record_command.run(native);
}

}  // namespace

extern const Subcommand operf_command{"operf", Subcommand::Group::kOlderTool, "OProfile's command line for 'record'",
                                      run_operf};

}  // namespace stipple
