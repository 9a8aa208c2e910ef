#include "cli/compat/pmcstat.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/command.h"
#include "formats/merge_plan.h"

namespace stipple {
namespace {

using compat::PmcEvent;
using compat::PmcstatRequest;

// FreeBSD's names for the events that every processor has, where Linux has others.
std::string_view linux_name(std::string_view name) {
  using Alias = std::pair<std::string_view, std::string_view>;
  static constexpr auto kAliases = std::to_array<Alias>({{"unhalted-cycles", "cycles"},
                                                         {"unhalted-core-cycles", "cycles"},
                                                         {"CPU_CLK_UNHALTED_CORE", "cycles"},
                                                         {"CPU_CLK_UNHALTED_REF", "ref-cycles"},
                                                         {"INSTR_RETIRED_ANY", "instructions"},
                                                         {"branch-mispredicts", "branch-misses"},
                                                         {"dc-misses", "L1-dcache-load-misses"},
                                                         {"ic-misses", "L1-icache-load-misses"}});
  const auto* const alias = std::ranges::find(kAliases, name, &Alias::first);
  return alias != kAliases.end() ? alias->second : name;
}

// NAME[,usr][,os] in OProfile's notation, which -e takes, and which has room for the rate.
std::string native_event(const std::string& text, uint64_t rate) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.empty()) throw UsageError("an event has no name");
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (part != "usr" && part != "os") throw UsageError("the qualifier '{}' is not supported; usr and os are", part);
  }
  const auto has = [&](std::string_view mode) { return parts.size() == 1 || std::ranges::count(parts, mode) > 0; };
  if (parts.size() == 1 && rate == 0) return std::string(linux_name(parts.front()));
  return fmt::format("{}:{}:0:{:d}:{:d}", linux_name(parts.front()), rate, has("os"), has("usr"));
}

void add_processes(const std::string& text, std::vector<int32_t>& processes) {
  if (const auto pid = parse_number<int32_t>(text); pid > 0) return processes.push_back(*pid);
  regex_t pattern;
  if (regcomp(&pattern, text.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw UsageError("-t takes a process id or a regular expression, not '{}'", text);
  }
  const size_t before = processes.size();
  for (const int32_t pid : list_processes()) {
    if (pid != getpid() && regexec(&pattern, thread_name(pid).c_str(), 0, nullptr, 0) == 0) processes.push_back(pid);
  }
  regfree(&pattern);
  if (processes.size() == before) throw Error("no process has a name that matches '{}'", text);
}

// -n and -c hold for the events behind them.
struct EventSettings {
  uint64_t rate = 0;
  std::vector<int> cpus;
  bool is_rate_unused = false;
  bool are_cpus_unused = false;
};

void declare_events(Flags& flags, PmcstatRequest& request, EventSettings& settings) {
  const auto event = [&](bool is_sampled, bool system_wide) {
    return [&request, &settings, is_sampled, system_wide](const std::string& text) {
      (is_sampled ? request.sampled : request.counted)
          .push_back({text, native_event(text, is_sampled ? settings.rate : 0), system_wide,
                      system_wide ? settings.cpus : std::vector<int>()});
      if (is_sampled) settings.is_rate_unused = false;
      if (system_wide) settings.are_cpus_unused = false;
    };
  };
  const auto rate = [&settings](const std::string& text) {
    settings.rate = parse_number<uint64_t>(text).value_or(0);
    settings.is_rate_unused = true;
    if (settings.rate == 0) throw UsageError("-n takes a whole number above 0, not '{}'", text);
  };
  const auto cpus = [&settings](const std::string& text) {
    settings.cpus = text == "*" ? std::vector<int>() : parse_cpu_list(text);
    settings.are_cpus_unused = true;
  };
  const auto attach = [&request](const std::string& text) { add_processes(text, request.processes); };
  const auto interval = [&request](const std::string& text) { request.interval = parse_seconds(text, "-w"); };
  flags.group("Counting and sampling");
  flags.option("-P", "EVENT", event(true, false), "Sample a command or processes");
  flags.option("-S", "EVENT", event(true, true), "Sample the whole machine");
  flags.option("-p", "EVENT", event(false, false), "Count in a command or processes");
  flags.option("-s", "EVENT", event(false, true), "Count on each CPU");
  flags.option("-n", "RATE", rate, "Events between samples, for the events behind it (default: 999 samples a second)");
  flags.option("-c", "CPUS", cpus, "The CPUs of the -S and -s behind it (default: *)");
  flags.option("-t", "PID|REGEX", attach, "Running processes");
  flags.text("-l", "SECONDS", request.seconds, "Stop after this long");
  flags.option("-w", "SECONDS", interval, "How often to print counts, or to update -T (default: 5)");
  flags.flag("-C", request.cumulative, "Print counts since the start");
}

void declare_analysis(Flags& flags, PmcstatRequest& request) {
  flags.text("-G", "FILE", request.graph, "Write each sampled function's callers");
  flags.text("-F", "FILE", request.callgrind, "Write a file for KCachegrind");
  flags.flag("-T", request.top, "Show the functions with the most samples: live, or with -R as a list");
  flags.count("-z", "DEPTH", request.depth, "The most frames of a chain in -G (default: 16)");
  flags.text("-r", "DIR", request.options.sysroot, "A copy of the recorded machine's files");
  flags.each("-k", "DIR", request.options.debug_directories, "Where its kernel and modules are");
  flags.text("--pmu-events", "DIR", request.options.pmu_events, "The event tables of the FreeBSD that wrote a log");
  flags.each("--event-name", "CODE=NAME", request.options.event_names, "Names an event that a log only numbers");
}

// Flags of pmcstat's that Stipple knows, and has something else for.
void declare_refused(Flags& flags, std::array<bool, 4>& given) {
  flags.group("");
  flags.flag("-g", given[0], "");
  flags.flag("-E", given[1], "");
  flags.flag("-W", given[2], "");
  flags.flag("-N", given[3], "");
  for (const char* name : {"-D", "-M", "-m", "-a"}) {
    const auto refuse = [name](const std::string& /*value*/) {
      throw UsageError("{} is not supported; see 'stipple annotate' and 'stipple export'", name);
    };
    flags.option(name, "FILE", refuse, "");
  }
}

void refuse(const std::array<bool, 4>& given) {
  if (given[0]) throw UsageError("-g is not supported: there are no gmon files; use -G or -F");
  if (given[1] || given[2]) throw UsageError("{} is not supported: counts are not logged", given[1] ? "-E" : "-W");
  if (given[3]) throw UsageError("-N is not supported: call chains are always recorded, and -z 1 hides them");
}

void check_mode(const PmcstatRequest& request, bool reads, bool logs) {
  const bool counts = !request.counted.empty();
  const bool samples = !request.sampled.empty();
  const bool analyses = !request.graph.empty() || !request.callgrind.empty();
  if (std::ranges::count(std::array{reads, counts, samples}, true) != 1) {
    throw UsageError("one run counts (-p, -s), samples (-P, -S) or reads a log (-R)");
  }
  if (logs && !samples) throw UsageError("-O needs -P or -S");
  if (analyses && counts) throw UsageError("-G and -F need samples, not counts");
  if (request.cumulative && !counts) throw UsageError("-C needs -p or -s");
  if (request.top && counts) throw UsageError("-T needs samples, not counts");
  if (request.top && samples && (logs || analyses))
    throw UsageError("a live -T takes no -O, -G or -F; its w key saves");
  const bool has_tasks = !request.command.empty() || !request.processes.empty();
  if (reads && (has_tasks || !request.seconds.empty())) throw UsageError("-R takes no command, -t or -l");
  const bool wants_tasks = !std::ranges::all_of(counts ? request.counted : request.sampled, &PmcEvent::system_wide);
  if (wants_tasks && !has_tasks) throw UsageError("-P and -p need a command or -t");
  if (!wants_tasks && !request.processes.empty()) throw UsageError("-t needs -P or -p");
}

void check_outputs(const PmcstatRequest& request, const std::string& text, const std::string& log) {
  const std::array outputs{std::pair("-G", request.graph), std::pair("-F", request.callgrind), std::pair("-o", text)};
  const std::vector<ProfileFile> logs = find_profiles({log});
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [flag, path] = outputs[i];
    const std::string place = replaced_file(path);
    if (place.empty()) continue;
    for (const auto& [other_flag, other] : std::span(outputs).subspan(i + 1)) {
      if (place == replaced_file(other))
        throw UsageError("{} and {} both name {}; give each a file", flag, other_flag, path);
    }
    if (std::ranges::any_of(logs, [&](const ProfileFile& file) { return place == replaced_file(file.path); }))
      tell_user(fmt::format("{} names the log, which will be kept with .old added", flag));
  }
}

int run_pmcstat(Arguments arguments) {
  PmcstatRequest request;
  EventSettings settings;
  std::string log;
  std::string read;
  std::string text;
  bool quiet = false;
  bool verbose = false;
  bool with_children = false;
  std::array<bool, 4> refused{};
  Flags flags(
      "pmcstat", "Takes pmcstat's flags, and counts, samples, or analyses a log of FreeBSD's or of Stipple's.",
      "  stipple pmcstat -P unhalted-cycles -O run.log ./server\n  stipple pmcstat -R run.log -z 32 -G run.graph\n"
      "  stipple pmcstat -w 1 -p instructions -t 1234");
  flags.text("-o", "FILE", text, "Where text goes (default: standard output with -R, else standard error)");
  flags.flag("-q", quiet, "Print no statistics");
  flags.flag("-v", verbose, "Print all statistics");
  declare_events(flags, request, settings);
  flags.flag("-d", with_children, "Always so: children are followed");
  flags.text("-O", "FILE", log, "Keep the samples here");
  flags.group("Analysis");
  flags.text("-R", "FILE", read, "Read this log; alone, list its records");
  declare_analysis(flags, request);
  declare_refused(flags, refused);
  flags.command(request.command);
  flags.parse(arguments);
  refuse(refused);
  if (settings.is_rate_unused) throw UsageError("-n holds only for a -P or -S behind it");
  if (settings.are_cpus_unused) throw UsageError("-c holds only for a -S or -s behind it");
  check_mode(request, !read.empty(), !log.empty());
  request.verbosity += (verbose ? 1 : 0) - (quiet ? 1 : 0);
  const bool only_logs = !log.empty() && request.graph.empty() && request.callgrind.empty();
  if (only_logs || (request.top && read.empty())) return pmcstat_sample(request, log);

  check_outputs(request, text, read.empty() ? log : read);
  Output output = text.empty() && read.empty() ? Output::standard_error() : Output::create(text.empty() ? "-" : text);
  if (!request.counted.empty()) return pmcstat_count(request, output);
  // A file that cannot be written should not cost a whole run.
  for (const std::string& path : {request.graph, request.callgrind}) {
    if (std::error_code absent; !path.empty() && !std::filesystem::is_fifo(path, absent)) Output::create(path);
  }
  const Descriptor unnamed = read.empty() && log.empty() ? create_temporary_file() : Descriptor();
  if (unnamed) log = unnamed.path();
  bool has_log = !read.empty();
  const int status = has_log ? 0 : pmcstat_sample(request, log, [&] { has_log = true; });
  if (!has_log) return status;
  pmcstat_analyse(request, read.empty() ? log : read, output);
  output.flush();
  return status;
}

}  // namespace

extern const Subcommand pmcstat_command{"pmcstat", Subcommand::Group::kOlderTool,
                                        "FreeBSD's command line for 'record', 'stat' and 'report'", run_pmcstat};

}  // namespace stipple
