#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/command.h"
#include "cli/compat/interval_counts.h"
#include "pmu/machine.h"

namespace stipple {
namespace {

struct OcountRequest {
  Target target;
  std::vector<std::string> events;  // As the user wrote them.
  bool by_thread = false;
  bool by_cpu = false;
  bool brief = false;
  uint64_t interval = 0;
  uint64_t intervals = 0;
};

void parse_interval(const std::string& text, OcountRequest& request) {
  constexpr uint64_t kStep = 100;
  const std::vector<std::string_view> parts = split(text, ':');
  const auto number = [&](size_t i) -> uint64_t {
    return i < parts.size() ? parse_number<uint32_t>(parts[i]).value_or(0) : 0;
  };
  if (number(0) == 0 || parts.size() > 2 || (parts.size() == 2 && number(1) == 0)) {
    throw UsageError("--time-interval takes MILLISECONDS or MILLISECONDS:INTERVALS, not '{}'", text);
  }
  request.interval = std::max((number(0) + kStep / 2) / kStep, uint64_t{1}) * kStep * kMillisecond;
  request.intervals = number(1);
}

std::vector<compat::CountedPart> parts_of(const OcountRequest& request) {
  std::vector<std::string> events;
  for (std::string event : request.events) {
    // ocount's events are operf's without the count.
    const size_t colon = event.find(':');
    events.push_back(colon == std::string::npos ? event : event.insert(colon, ":0"));
  }
  Target target = request.target;
  target.command.clear();
  std::vector<compat::CountedPart> parts;
  if (request.by_cpu) {
    if (!target.is_cpus()) throw UsageError("--separate-cpu needs --system-wide or --cpu-list");
    for (const int cpu : target.all_cpus ? online_cpus() : target.cpus) parts.push_back({{.cpus = {cpu}}, events});
  }
  if (request.by_thread) {
    if (target.is_cpus() || target.is_command())
      throw UsageError("--separate-thread needs --process-list or --thread-list");
    for (const int32_t pid : target.processes) {
      const std::vector<int32_t> threads = list_threads(pid);
      if (threads.empty()) fail_to_find("process", pid);
      target.threads.insert(target.threads.end(), threads.begin(), threads.end());
    }
    for (const int32_t tid : target.threads) parts.push_back({{.threads = {tid}}, events});
  }
  if (parts.empty()) parts.push_back({target, events});
  return parts;
}

std::string subject_of(const Target& target) {
  if (target.is_command()) return printable(target.command.front());
  if (target.is_cpus()) return target.all_cpus ? "the whole system" : "the specified CPU(s)";
  return target.threads.empty() ? "the specified process(es)" : "the specified thread(s)";
}

void print_time(const OcountRequest& request, uint64_t elapsed, Output& output) {
  if (request.interval != 0) {
    const std::chrono::duration<double> date = std::chrono::system_clock::now().time_since_epoch();
    output.print("\n{}{:.{}f}\n", request.brief ? "timestamp," : "Current time (seconds since epoch): ", date.count(),
                 request.interval % kSecond == 0 ? 0 : 1);
    return;
  }
  output.write("\n");
  if (request.brief) return;
  output.print("Events were actively counted for {}.\n", elapsed < kSecond
                                                             ? fmt::format("{} nanoseconds", elapsed)
                                                             : fmt::format("{:.1f} seconds", to_seconds(elapsed)));
}

void print_counts(const OcountRequest& request, const std::vector<compat::CountedPart>& parts,
                  const std::vector<std::vector<Count>>& counts, Output& output) {
  const size_t width = std::ranges::max(request.events, {}, &std::string::size).size() + 8;
  const bool is_apart = request.by_cpu || request.by_thread;
  const size_t id_width = is_apart ? 10 : 0;
  if (!request.brief) {
    const bool is_scaled = std::ranges::any_of(
        counts, [](const std::vector<Count>& part) { return std::ranges::min(part, {}, &Count::running).running < 1; });
    output.print("Event counts ({}) for {}:\n", is_scaled ? "scaled" : "actual", subject_of(request.target));
    output.print("\t{:{}}{:{}}{:25}% time counted\n", "Event", width,
                 request.by_cpu ? "CPU"
                 : is_apart     ? "Task ID"
                                : "",
                 id_width, "Count");
  }
  for (size_t part = 0; part < parts.size(); ++part) {
    const Target& target = parts[part].target;
    const std::string id = is_apart ? std::to_string(request.by_cpu ? target.cpus[0] : target.threads[0]) : "";
    for (size_t i = 0; i < request.events.size(); ++i) {
      const Count& count = counts[part][i];
      const uint64_t value = std::llround(count.value.value_or(0));
      const std::string share = count.value ? fmt::format("{:.2f}", 100 * count.running) : "Event not counted";
      if (request.brief) {
        output.print("{}{}{},{},{}\n", id, is_apart ? "," : "", request.events[i], value, share);
      } else {
        output.print("\t{:{}}{:{}}{:25}{}\n", request.events[i], width, id, id_width, with_commas(value), share);
      }
    }
  }
}

int run_ocount(Arguments arguments) {
  OcountRequest request;
  Target& target = request.target;
  std::string path = "-";
  const auto processes = [&target](const std::string& text) { target.processes = compat::parse_ids(text); };
  const auto threads = [&target](const std::string& text) { target.threads = compat::parse_ids(text); };
  const auto cpus = [&target](const std::string& text) { target.cpus = parse_cpu_list(text); };
  const auto interval = [&request](const std::string& text) { parse_interval(text, request); };
  Flags flags("ocount", "Takes ocount's flags, and counts events as 'stipple stat' does.",
              "  stipple ocount -e CPU_CLK_UNHALTED,INST_RETIRED ./server\n  stipple ocount -p 1234 -t -b -i 1000:10");
  flags.option("-p,--process-list", "PID,...", processes, "Running processes");
  flags.option("-r,--thread-list", "TID,...", threads, "Running threads");
  flags.option("-C,--cpu-list", "LIST", cpus, "Everything on these CPUs");
  flags.flag("-s,--system-wide", target.all_cpus, "Everything on all CPUs");
  flags.list("-e,--events", "NAME[:MASK[:KERNEL[:USER]]]", request.events, "Default: cycles, or else task-clock");
  flags.flag("-t,--separate-thread", request.by_thread, "A count for each thread that runs at the start");
  flags.flag("-c,--separate-cpu", request.by_cpu, "A count for each CPU");
  flags.option("-i,--time-interval", "MS[:N]", interval, "Print what each interval adds, and stop after N");
  flags.flag("-b,--brief-format", request.brief, "Print fields that commas divide");
  flags.text("-f,--output-file", "FILE", path, "Write here");
  flags.command(target.command);
  flags.parse(arguments);
  const std::array given{!target.command.empty(), !target.processes.empty(), !target.threads.empty(),
                         !target.cpus.empty(), target.all_cpus};
  if (std::ranges::count(given, true) != 1) {
    throw UsageError("give one of a command, --process-list, --thread-list, --cpu-list and --system-wide");
  }
  if (request.events.empty()) request.events.emplace_back(Machine::local().cores().empty() ? "task-clock" : "cycles");

  const bool has_end = request.intervals != 0 && request.intervals <= UINT64_MAX / request.interval;
  const compat::CountingJob job{parts_of(request), target.command, has_end ? request.interval * request.intervals : 0,
                                request.interval};
  Output output = Output::create(path);
  const int status =
      compat::count_in_intervals(job, [&](const std::vector<std::vector<Count>>& counts, uint64_t elapsed) {
        print_time(request, elapsed, output);
        print_counts(request, job.parts, counts, output);
        output.flush();
      });
  finish_output(output, path);
  return status;
}

}  // namespace

extern const Subcommand ocount_command{"ocount", Subcommand::Group::kOlderTool, "OProfile's command line for 'stat'",
                                       run_ocount};

}  // namespace stipple
