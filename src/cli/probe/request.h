// What `stipple probe` and `stipple dtrace` ask for, and the flags that they share.
#pragma once

#include <string>
#include <vector>

#include "capture/target.h"
#include "cli/flags.h"
#include "formats/reader.h"
#include "probes/program.h"

namespace stipple {

struct ProbeRequest {
  std::string speaker;  // What its messages start with.
  std::vector<probes::Script> scripts;
  std::vector<std::string> titles;  // Of each script, for the message that says what it matched.
  std::vector<std::string> script_paths;
  std::vector<std::string> arguments;
  probes::Options options;
  std::string output;  // Empty for standard output.
  bool list = false;
  bool check_only = false;

  Target target;
  std::vector<std::string> runtimes;
  // A recording to run over instead.
  std::string input;
  std::string event;
  ReadOptions reading;

  // Declares -n, -s, -c, -p, -q, -o, -x, -l and --runtimes.
  void declare(Flags& flags);
  void add_text(const std::string& text);
  void add_file(const std::string& path);
};

// Returns the exit status.
int run_probes(const ProbeRequest& request);

}  // namespace stipple
