// A checked script, ready to run.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probes/builtins.h"
#include "probes/expression.h"
#include "probes/histogram.h"
#include "probes/options.h"
#include "probes/print_format.h"
#include "probes/probe.h"

namespace stipple::probes {

constexpr size_t kMostKeys = 7;

struct Script {
  std::string name;  // For messages.
  std::string text;
};

struct Clause {
  std::vector<size_t> probes;
  std::optional<Expression> predicate;
  Expression body;
  bool makes_record = false;  // Its output starts with the CPU and the probe, unless the run is quiet.
};

struct Variable {
  std::string name;
  Storage storage = Storage::kGlobal;
  Type type;
  std::vector<Type> keys;
  bool declared = false;  // Only then is what it stores cut down to its type.
  bool assigned = false;
  Position first_use;
};

struct AggregationShape {
  std::string name;
  std::optional<Call> function;  // Set once the script is checked.
  std::vector<Type> keys;
  Histogram histogram;  // Without buckets unless the function is one of the quantizers.
  Position first_use;
};

struct Program {
  // Positions point into script_names.
  Program() = default;
  Program(Program&& other) noexcept = default;

  Options options;
  std::deque<std::string> script_names;
  std::vector<size_t> matches;  // For each script, how many probes its clauses name.
  std::vector<Probe> probes = default_probes();
  std::vector<Clause> clauses;
  std::vector<Variable> variables;
  std::vector<AggregationShape> aggregations;
  std::vector<std::string> strings{""};  // The constants, each once. A string's value is its place here.
  std::vector<PrintFormat> formats;
  // The first uses of what not every run has: $target, and what only a living process can be asked.
  std::optional<Expression> target_use;
  std::optional<Expression> live_use;
};

// Throws ScriptError. `arguments` are $1, $2 and so on.
Program compile(std::span<const Script> scripts, std::span<const std::string> arguments, const Options& options);

}  // namespace stipple::probes
