#include "probes/engine.h"

#include <algorithm>

#include "base/text.h"

namespace stipple::probes {
namespace {

constexpr size_t kFlushSize = 64 << 10;
constexpr uint64_t kMostFiringsAtOnce = 100'000'000;
// FlameGraph's stackcollapse.pl passes over this many lines, whatever they hold.
constexpr size_t kLinesBeforeStacks = 3;

}  // namespace

Engine::Engine(const Program& program, const Profile& profile, const Surroundings& surroundings)
    : program_(program), surroundings_(surroundings), evaluator_(program, profile, surroundings, out_) {}

bool Engine::fire(size_t probe, const Firing& firing) {
  if (firing.count == 1 || program_.probes[probe].only_aggregates) {
    run_clauses(probe, firing);
    return !has_exited();
  }
  if (firing.count > kMostFiringsAtOnce) {
    throw Error("one sample would fire {} {}, and the limit is {} unless its clauses only aggregate",
                program_.probes[probe].name, count_of(firing.count, "time"), with_commas(kMostFiringsAtOnce));
  }
  Firing single = firing;
  single.count = 1;
  // ERROR still fires for each fault that came before an exit.
  const bool had_exited = has_exited();
  for (uint64_t i = 0; i < firing.count && has_exited() == had_exited; ++i) run_clauses(probe, single);
  return !has_exited();
}

void Engine::run_clauses(size_t probe, const Firing& firing) {
  evaluator_.start_firing(probe, firing);
  uint64_t faults = 0;
  const bool outlasts_exit = probe == kEndProbe || (probe == kErrorProbe && has_exited());
  for (const size_t clause : program_.probes[probe].clauses) {
    if (has_exited() && !outlasts_exit) break;
    const size_t printed = out_.size();
    const bool had_heading = has_heading_;
    try {
      run_clause(program_.clauses[clause], probe, firing);
      evaluator_.end_clause(false);
    } catch (const Fault& fault) {
      evaluator_.end_clause(true);
      out_.resize(printed);
      has_heading_ = had_heading;
      report(fault, clause, probe, firing.count);
      faults += firing.count;
    }
  }
  if (out_.size() >= kFlushSize) flush();
  if (faults == 0 || probe == kErrorProbe) return;
  Firing error = firing;
  error.count = faults;
  fire(kErrorProbe, error);
}

void Engine::run_clause(const Clause& clause, size_t probe, const Firing& firing) {
  if (clause.predicate && evaluator_.evaluate(*clause.predicate) == 0) return;
  const bool is_framed = clause.makes_record && !program_.options.quiet;
  if (is_framed) {
    if (!has_heading_) out_ += fmt::format("{:>3} {:>6} {:>32}\n", "CPU", "ID", "FUNCTION:NAME");
    has_heading_ = true;
    out_ += fmt::format("{:>3} {:>6} {:>32} ", static_cast<int32_t>(firing.cpu), probe + 1,
                        ":" + program_.probes[probe].name);
  }
  evaluator_.evaluate(clause.body);
  if (is_framed) out_ += '\n';
}

void Engine::report(const Fault& fault, size_t clause, size_t probe, uint64_t count) {
  const auto [entry, is_new] = faults_.try_emplace(fmt::format("{} at {}", fault.cause, fault.place->position.text()));
  entry->second += count;
  if (!is_new) return;
  flush();
  surroundings_.warn(fmt::format("error on enabled probe ID {} (ID {}: {}:::{}): {}", clause + 1, probe + 1,
                                 program_.probes[probe].provider(), program_.probes[probe].name, entry->first));
}

void Engine::flush() {
  if (out_.empty()) return;
  lines_written_ += std::ranges::count(out_, '\n');
  surroundings_.write(out_);
  out_.clear();
}

void Engine::print_remaining() {
  const auto is_stack = [](Type type) { return type.kind == Type::Kind::kStack; };
  out_ += '\n';
  for (const Aggregation& aggregation : evaluator_.aggregations()) {
    if (aggregation.printed || aggregation.cells().empty()) continue;
    flush();
    if (const std::vector<Type>& keys = aggregation.shape().keys; std::ranges::any_of(keys, is_stack)) {
      const size_t lines = lines_written_ + (is_stack(keys.front()) ? 1 : 0);
      out_.append(kLinesBeforeStacks - std::min(lines, kLinesBeforeStacks), '\n');
    }
    evaluator_.printer().print(std::array{&aggregation}, nullptr);
  }
  flush();
}

int Engine::finish() {
  print_remaining();
  for (const auto& [fault, count] : faults_) {
    if (count > 1) surroundings_.warn(fmt::format("{} in all: {}", count_of(count, "error"), fault));
  }
  if (const uint64_t drops = evaluator_.aggregation_drops(); drops != 0) {
    surroundings_.warn(fmt::format("{}: the limit is {}; raise it with -x aggsize=SIZE",
                                   count_of(drops, "aggregation drop"),
                                   format_size(program_.options.aggregation_bytes)));
  }
  if (const uint64_t drops = evaluator_.variable_drops(); drops != 0) {
    surroundings_.warn(fmt::format("{}: the limit is {}; raise it with -x dynvarsize=SIZE",
                                   count_of(drops, "dynamic variable drop"),
                                   format_size(program_.options.variable_bytes)));
  }
  if (const std::string_view cause = evaluator_.naming_failure(); !cause.empty()) {
    surroundings_.warn(fmt::format(
        "some addresses stayed numbers, as {}; name them as the probe fires, with uaddr(arg1) or ufunc(arg1)", cause));
  }
  return evaluator_.exit_status().value_or(0);
}

}  // namespace stipple::probes
