#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "cli/command.h"
#include "cli/compat/interval_counts.h"
#include "cli/compat/pmcstat.h"
#include "cli/record_run.h"

namespace stipple {

extern const Subcommand top_command;

namespace compat {

int pmcstat_count(const PmcstatRequest& request, Output& output) {
  constexpr size_t kDigits = 15;  // Of a 48-bit counter.
  CountingJob job{.command = request.command, .interval = request.interval, .cumulative = request.cumulative};
  if (!request.seconds.empty()) job.duration = parse_seconds(request.seconds, "-l");
  std::vector<std::string> titles;
  for (const PmcEvent& event : request.counted) {
    if (!event.system_wide) {
      job.parts.push_back({{.processes = request.processes}, {event.native}});
      titles.push_back("p/" + printable(event.label));
      continue;
    }
    for (const int cpu : event.cpus.empty() ? online_cpus() : event.cpus) {
      job.parts.push_back({{.cpus = {cpu}}, {event.native}});
      titles.push_back(fmt::format("s/{:02}/{}", cpu, printable(event.label)));
    }
  }
  return count_in_intervals(job, [&](const std::vector<std::vector<Count>>& counts, uint64_t /*elapsed*/) {
    if (output.size() == 0) output.print("# {:>{}} \n", fmt::join(titles, " "), kDigits);
    output.write("  ");
    for (size_t i = 0; i < counts.size(); ++i) {
      const std::optional<double>& value = counts[i].front().value;
      output.print("{:>{}} ", value ? std::to_string(std::llround(*value)) : "-", std::max(titles[i].size(), kDigits));
    }
    output.write("\n");
    output.flush();
  });
}

int pmcstat_sample(const PmcstatRequest& request, const std::string& log, const std::function<void()>& on_start) {
  const PmcEvent& first = request.sampled.front();
  std::vector<std::string> native =
      request.top ? std::vector<std::string>{fmt::format("--interval={}", to_seconds(request.interval))}
                  : std::vector<std::string>{"-o", log};
  for (const PmcEvent& event : request.sampled) {
    if (event.system_wide != first.system_wide || event.cpus != first.cpus) {
      throw UsageError("one run samples either with -P or with -S, and all events on the same CPUs");
    }
    native.insert(native.end(), {"-e", event.native});
  }
  if (first.system_wide) {
    native.push_back(first.cpus.empty() ? "-a" : fmt::format("--cpu={}", fmt::join(first.cpus, ",")));
  } else if (!request.processes.empty()) {
    native.push_back(fmt::format("--pid={}", fmt::join(request.processes, ",")));
  }
  if (!request.seconds.empty()) native.insert(native.end(), {"-d", request.seconds});
  // The name of a log that is analysed at once means nothing, and the analysis tells what was lost.
  const bool is_unnamed = names_descriptor(log) && !log.starts_with("/dev/std");
  if (!request.top && (request.verbosity == 0 || is_unnamed)) native.emplace_back("-q");
  native.emplace_back("--");
  native.insert(native.end(), request.command.begin(), request.command.end());
  return request.top ? top_command.run(native) : run_record(native, on_start);
}

}  // namespace compat
}  // namespace stipple
