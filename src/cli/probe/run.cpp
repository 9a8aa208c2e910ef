// From a request to its exit status: compiling, listing, and running over a recording or live.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/filter.h"
#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/guarded_files.h"
#include "base/text.h"
#include "cli/probe/live.h"
#include "cli/probe/request.h"
#include "cli/profile_files.h"
#include "probes/engine.h"
#include "probes/replay.h"
#include "resolve/source_frames.h"

namespace stipple {
namespace {

using probes::Probe;
using probes::Program;
using probes::Surroundings;

std::string list_probes(const Program& program, bool all) {
  constexpr std::string_view kRow = "{:>5} {:>10} {:>17} {:>33} {}\n";
  std::string text = fmt::format(kRow, "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
  for (size_t i = 0; i < program.probes.size(); ++i) {
    const Probe& probe = program.probes[i];
    if (all || !probe.clauses.empty()) text += fmt::format(kRow, i + 1, probe.provider(), "", "", probe.name);
  }
  return text;
}

void refuse_output_to_input(const ProbeRequest& request) {
  const std::string output = request.output.empty() || request.output == "-" ? "/dev/stdout" : request.output;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(output, absent)) return;
  std::vector<std::string> inputs = request.script_paths;
  inputs.insert(inputs.end(), {request.reading.kallsyms, request.reading.cookies});
  for (const ProfileFile& file : find_profiles({request.input})) inputs.push_back(file.path);
  for (const std::string& input : inputs) {
    if (!std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) continue;
    throw UsageError("the output would be appended to {}, which this run reads; choose another file",
                     input == "-" ? "standard input" : input);
  }
}

Descriptor open_output(const std::string& path) {
  constexpr mode_t kOwnerOnly = 0600;  // Kernel addresses are secrets.
  refuse_planted_output(path);
  Descriptor file(path.empty() || path == "-"
                      ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kOwnerOnly));
  if (!file) throw Error("cannot write {}: {}", path.empty() ? "standard output" : path, describe_errno());
  return file;
}

// What makes counts too low is told even in a quiet run. The rest of the verdict is told if it is not good.
void warn_of_shortfalls(const Quality& quality, bool quiet, const Surroundings& surroundings) {
  // Any job misses a few periods of its timer, and that is most of a very short one.
  constexpr uint64_t kNotableTime = 50 * kMillisecond;
  for (const CounterInfo& info : all_counters()) {
    const bool is_lost = info.shortfall == Shortfall::kLost;
    if (quality[info.counter] == 0 || (!is_lost && info.shortfall != Shortfall::kPaused)) continue;
    surroundings.warn(fmt::format("{} as {}; {}", count_of(quality[info.counter], is_lost ? "drop" : "pause"),
                                  info.cause, info.remedy));
  }
  const Verdict verdict = judge(quality, 0);
  for (const Finding& finding : verdict.findings) {
    if (finding.grade == Grade::kGood || finding.causes.empty() || finding.topic == "samples") continue;
    if (quiet && (finding.topic != "time" || quality.total(Shortfall::kMissed) < kNotableTime)) continue;
    surroundings.warn(
        fmt::format("{}: {}, mostly as {}", finding.topic, finding.summary, finding.causes[0].counter->cause));
  }
  if (quiet && quality[Counter::kDamagedParts] == 0) return;
  for (const std::string& note : verdict.notes) surroundings.warn(note);
}

// Null unless the flags lead to names that the recording's maker did not find.
std::unique_ptr<ProfileCode> find_more_names(const ReadOptions& reading, const Surroundings& surroundings) {
  if (reading.sysroot.empty() && reading.debug_directories.empty()) return nullptr;
  try {
    return std::make_unique<ProfileCode>(ForeignPaths{reading.sysroot, reading.debug_directories});
  } catch (const Error& error) {
    // The script can run on the names that the recording has.
    surroundings.warn(error.what());
    return nullptr;
  }
}

void replay_file(const ProbeRequest& request, const Program& program, Profile& profile, probes::Engine& engine,
                 Surroundings& surroundings) {
  probes::Schedule schedule(program, engine);
  probes::Replay replay(program, profile, schedule, surroundings, !request.event.empty());
  FilterOptions wanted;
  if (!request.event.empty()) wanted.events = {request.event};
  Filter filter(wanted, profile, replay);
  const std::unique_ptr<ProfileCode> code = find_more_names(request.reading, surroundings);
  Profile as_read;
  std::optional<SourceFrames> naming;
  if (code)
    naming.emplace(as_read, *code, SourceFrames::Options{.inlines = false, .keeps_own_inlines = true}, profile, filter);
  try {
    ProfileFiles().read({request.input}, request.reading, naming ? as_read : profile,
                        naming ? static_cast<SampleSink&>(*naming) : filter);
    if (naming) std::ranges::for_each(naming->finish(), surroundings.warn);
    filter.check();
  } catch (const probes::Replay::Exited&) {
    // The script wants no more of the file, but what was lost so far is still told.
    if (naming) profile.quality = as_read.quality;
  }
  replay.finish();
}

}  // namespace

int run_probes(const ProbeRequest& request) {
  if (request.scripts.empty() && !request.list) throw UsageError("no probes specified; give a script with -n or -s");
  const Program program = probes::compile(request.scripts, request.arguments, request.options);
  if (request.check_only) return 0;

  refuse_output_to_input(request);
  const Descriptor output = open_output(request.output);
  Surroundings surroundings;
  surroundings.write = [&](std::string_view text) {
    if (!write_all(output.get(), as_bytes(text))) throw Error("cannot write the output: {}", describe_errno());
  };
  surroundings.warn = [&](std::string_view text) {
    write_all(STDERR_FILENO, as_bytes(fmt::format("{}: {}\n", request.speaker, printable(text))));
  };
  if (request.list) {
    surroundings.write(list_probes(program, request.scripts.empty()));
    return 0;
  }
  if (program.clauses.empty()) throw Error("no probes specified: the script has no clause");
  for (size_t i = 0; i < request.titles.size() && !program.options.quiet; ++i) {
    surroundings.warn(fmt::format("{} matched {}", request.titles[i], count_of(program.matches[i], "probe")));
  }

  Profile profile;
  probes::Engine engine(program, profile, surroundings);
  try {
    request.input.empty() ? run_live(request.target, request.runtimes, program, profile, engine, surroundings)
                          : replay_file(request, program, profile, engine, surroundings);
  } catch (const Error&) {
    engine.flush();
    throw;
  }
  const int status = engine.finish();
  warn_of_shortfalls(profile.quality, program.options.quiet, surroundings);
  return status;
}

}  // namespace stipple
