// pmcstat is three tools: it counts, it samples into a log, and it analyses a log.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/output.h"
#include "formats/reader.h"

namespace stipple::compat {

struct PmcEvent {
  std::string label;   // As the user wrote it.
  std::string native;  // As -e takes it.
  bool system_wide = false;
  std::vector<int> cpus;  // Empty for all.
};

struct PmcstatRequest {
  std::vector<PmcEvent> counted;
  std::vector<PmcEvent> sampled;
  std::vector<std::string> command;
  std::vector<int32_t> processes;
  std::string seconds;  // How long to run; empty for no limit.
  uint64_t interval = 5 * kSecond;
  bool cumulative = false;

  ReadOptions options;
  std::string graph;  // Where each goes; empty if it is not wanted, "-" for the text output.
  std::string callgrind;
  bool top = false;
  uint64_t depth = 16;
  int verbosity = 1;
};

// Each returns the command's status.
int pmcstat_count(const PmcstatRequest& request, Output& output);
int pmcstat_sample(const PmcstatRequest& request, const std::string& log,
                   const std::function<void()>& on_start = nullptr);

// Writes the views that the request asks for or, if it asks for none, a line for each record.
void pmcstat_analyse(const PmcstatRequest& request, const std::string& log, Output& output);

}  // namespace stipple::compat
