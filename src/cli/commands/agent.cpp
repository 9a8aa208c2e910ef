#include "cli/agent/agent.h"

#include <algorithm>
#include <cctype>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/command.h"
#include "cli/dates.h"
#include "cli/units.h"

namespace stipple {
namespace {

constexpr uint64_t kSmallestStore = 64 << 10;

uint64_t parse_bytes(const std::string& text) {
  const uint64_t bytes = bytes_of(text).value_or(0);
  if (bytes < kSmallestStore) {
    throw UsageError("--max-bytes takes a size from 64K up, such as 500M or 2G, not '{}'", text);
  }
  return bytes;
}

double parse_budget(std::string_view text) {
  const double percent = parse_percent(text, "--budget");
  if (percent == 0) throw UsageError("--budget takes a percentage of one CPU above 0");
  return percent / 100;
}

// Keys are those that Prometheus allows, so that every engine takes them.
void add_label(const std::string& text, Facts& facts) {
  const std::string key = text.substr(0, text.find('='));
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (key.empty() || key == text || !std::ranges::all_of(key, is_plain) || key.front() <= '9') {
    throw UsageError("--label takes KEY=VALUE, where KEY is a name such as zone or build_id, not '{}'", text);
  }
  facts[std::string(kLabelPrefix) + key] = text.substr(key.size() + 1);
}

std::string default_service(const Target& target) {
  if (!target.processes.empty()) return thread_name(target.processes.front());
  const auto folders = split(target.cgroup, '/');
  const std::string_view name = folders.empty() ? "" : folders.back();
  return std::string(name.substr(0, name.rfind(".service")));
}

void declare_targets(Flags& flags, Target& target, std::vector<std::string>& pids) {
  const auto cpus = [&target](const std::string& text) { target.cpus = parse_cpu_list(text); };
  flags.group("Targets");
  flags.list("-p,--pid", "PID", pids, "Running processes, with all their descendants");
  flags.text("-G,--cgroup", "PATH", target.cgroup, "A cgroup and those below it");
  flags.flag("-a,--all-cpus", target.all_cpus, "Everything on all CPUs");
  flags.option("-C,--cpu", "LIST", cpus, "Everything on these CPUs, as in 0-3,8");
  for (const char* wide : {"-a", "-C", "-G"}) flags.exclude("-p", wide);
}

int run_agent(Arguments arguments) {
  agent::Options options{.recording = {.sampling = {.events = {"cpu-clock"}, .frequency = 99}},
                         .folder = "profiles",
                         .rotation = 60 * kSecond,
                         .retention = {.bytes = 1 << 30, .age = 7 * 86400 * kSecond},
                         .facts = {{"producer", "stipple " STIPPLE_VERSION}}};
  Target& target = options.recording.target;
  std::vector<std::string> pids;
  Flags flags("agent", "Profiles a cgroup, processes or the machine without end, into a folder of files.",
              "  stipple agent -p 1234\n"
              "  sudo stipple agent -G system.slice/nginx.service --budget 1 --listen 6060\n"
              "  stipple report profiles --since 15m");
  const auto duration = [&](const std::string& names, uint64_t& variable, const std::string& help) {
    const auto store = [&variable, names](const std::string& text) {
      variable = parse_duration(text, split(names, ',').front());
    };
    flags.option(names, "TIME", store, help);
  };
  const auto fact = [&](const char* key) {
    return [&options, key](const std::string& text) { options.facts[key] = text; };
  };
  const auto budget = [&](const std::string& text) { options.budget = parse_budget(text); };
  const auto listen = [&](const std::string& text) { options.listen = agent::ListenAddress::parse(text); };
  const auto bytes = [&](const std::string& text) { options.retention.bytes = parse_bytes(text); };
  const auto label = [&](const std::string& text) { add_label(text, options.facts); };
  flags.count("-F,--freq", "HZ", options.recording.sampling.frequency, "Samples a second of CPU time (default: 99)");
  flags.option("--budget", "PERCENT", budget, "Lower the rate to use no more of one CPU than this");
  flags.option("--listen", "[ADDRESS:]PORT", listen, "Serve /debug/pprof/profile (default address: 127.0.0.1)");
  duration("-d,--duration", options.recording.duration, "Stop after this long");
  declare_targets(flags, target, pids);
  flags.group("Files");
  flags.text("-o,--output", "FOLDER", options.folder, "Where to write (default: profiles)");
  duration("--rotate", options.rotation, "Begin a new file this often (default: 1m)");
  duration("--max-age", options.retention.age, "Delete older files (default: 7d)");
  flags.option("--max-bytes", "SIZE", bytes, "Delete the oldest files to stay below this (default: 1G)");
  flags.option("--host", "NAME", fact(kHostFact), "The files' host (default: this machine's name)");
  flags.option("--service", "NAME", fact(kServiceFact), "Their service (default: the cgroup's or process's name)");
  flags.option("--label", "KEY=VALUE", label, "A further label");
  flags.parse(arguments);

  for (const std::string& pid : pids) {
    target.processes.push_back(parse_number<int32_t>(pid).value_or(0));
    if (target.processes.back() <= 0) throw UsageError("'{}' is not the id of a process", pid);
  }
  if (target.is_command()) throw UsageError("nothing to profile: give one of -p, -G, -a and -C");
  if (options.rotation < kSecond) throw UsageError("--rotate takes a second or more");
  if (const std::string service = default_service(target); !service.empty())
    options.facts.emplace(kServiceFact, service);
  agent::run(options);
  return 0;
}

}  // namespace

extern const Subcommand agent_command{"agent", Subcommand::Group::kRecord, "Profile all day, into files that rotate",
                                      run_agent};

}  // namespace stipple
