#include "cli/record_flags.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/dates.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

Flags::Handler id_list(std::vector<int32_t>& ids) {
  return [&ids](const std::string& text) {
    const auto parts = split(text, ',');
    for (const std::string_view part : parts) ids.push_back(parse_number<int32_t>(trim(part)).value_or(0));
    if (parts.empty() || std::ranges::any_of(ids, [](int32_t id) { return id <= 0; })) {
      throw UsageError("'{}' is not a list of ids such as 1234,1240", text);
    }
  };
}

uint64_t parse_branch_filter(const std::string& text) {
  // perf's names, in the order of the kernel's bits.
  static constexpr auto kKinds =
      std::to_array<std::string_view>({"u", "k", "hv", "any", "any_call", "any_ret", "ind_call", "abort_tx", "in_tx",
                                       "no_tx", "cond", "", "ind_jmp", "call"});
  uint64_t filter = 0;
  for (const std::string_view word : split(text, ',')) {
    const auto* const kind =
        std::ranges::find_if(kKinds, [&](std::string_view known) { return same_name(known, word); });
    if (kind == kKinds.end()) {
      throw UsageError(
          "-j has no kind '{}'; it has any, any_call, any_ret, ind_call, ind_jmp, call, cond, abort_tx, in_tx, no_tx, "
          "u, k and hv",
          word);
    }
    filter |= uint64_t{1} << (kind - kKinds.begin());
  }
  return (filter & ~uint64_t{PERF_SAMPLE_BRANCH_PLM_ALL}) != 0 ? filter : filter | PERF_SAMPLE_BRANCH_ANY;
}

}  // namespace

void declare_target(Flags& flags, Target& target) {
  const auto cpus = [&target](const std::string& text) { target.cpus = parse_cpu_list(text); };
  flags.group("Targets (with one of these, a command only sets how long)");
  flags.option("-p,--pid", "PID,...", id_list(target.processes), "Running processes, with their new children");
  flags.option("-t,--tid", "TID,...", id_list(target.threads), "Running threads");
  flags.flag("-a,--all-cpus", target.all_cpus, "Everything on all CPUs");
  flags.option("-C,--cpu", "LIST", cpus, "Everything on these CPUs, as in 0-3,8");
  flags.text("-G,--cgroup", "PATH", target.cgroup, "A cgroup and those below it");
  for (const char* tasks : {"-p", "-t"}) {
    for (const char* wide : {"-a", "-C", "-G"}) flags.exclude(tasks, wide);
  }
  flags.command(target.command);
}

void declare_duration(Flags& flags, uint64_t& duration) {
  const auto store = [&duration](const std::string& text) {
    duration = parse_duration(text, "-d");
    if (duration == 0) throw UsageError("-d takes a number of seconds above 0");
  };
  flags.option("-d,--duration", "TIME", store, "Stop after this long, as 30 or 5m, and end the command");
}

void declare_details(Flags& flags, SamplingRequest& sampling) {
  const auto filter = [&sampling](const std::string& text) { sampling.branch_filter |= parse_branch_filter(text); };
  flags.group("Details of each sample");
  flags.flag("--mem", sampling.memory, "Loads and stores, with address, cache level and latency");
  flags.count("--ldlat", "CYCLES", sampling.load_latency, "With --mem, only slower loads (default on Intel: 30)");
  flags.flag("-b,--branch-any", sampling.branches, "The last taken branches");
  flags.option("-j,--branch-filter", "KIND,...", filter, "The same for some kinds, such as any_call,u");
  flags.flag("--transaction", sampling.transactions, "TSX aborts, with cause and cost");
}

void declare_sampling(Flags& flags, RecordOptions& options) {
  SamplingRequest& sampling = options.sampling;
  flags.group("Sampling");
  flags.each("-e,--event", "EVENT,...", sampling.events, "What to sample (default: cycles, or else the timer)");
  flags.count("-F,--freq", "HZ", sampling.frequency, fmt::format("Samples a second (default: {})", kDefaultFrequency));
  flags.count("-c,--count", "PERIOD", sampling.period, "Events between samples; for a clock, nanoseconds");
  declare_duration(flags, options.duration);
  flags.flag("--all-user", sampling.user_only, "Sample only user code");
  flags.flag("--all-kernel", sampling.kernel_only, "Sample only kernel code");
  flags.exclude("-F", "-c");
  flags.exclude("--all-user", "--all-kernel");
}

}  // namespace stipple
