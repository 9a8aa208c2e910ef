// One run of a program: its clauses for each firing, the lines around their output, their faults, and the ending.
#pragma once

#include <map>
#include <string>

#include "probes/evaluator.h"
#include "probes/firing.h"

namespace stipple::probes {

class Engine final : public FiringSink {
 public:
  // All three must outlive it.
  Engine(const Program& program, const Profile& profile, const Surroundings& surroundings);

  bool fire(size_t probe, const Firing& firing) override;
  bool has_exited() const { return evaluator_.exit_status().has_value(); }
  // Moves on from the ^C that a terminal has echoed.
  void leave_line() { out_ += '\n'; }
  // Writes what has been printed so far.
  void flush();
  // Call it after END. Prints the aggregations that the script did not, warns of faults and drops, and returns the
  // script's exit status.
  int finish();

 private:
  void run_clauses(size_t probe, const Firing& firing);
  void run_clause(const Clause& clause, size_t probe, const Firing& firing);
  void report(const Fault& fault, size_t clause, size_t probe, uint64_t count);
  void print_remaining();

  const Program& program_;
  const Surroundings& surroundings_;
  std::string out_;
  Evaluator evaluator_;
  size_t lines_written_ = 0;
  bool has_heading_ = false;
  std::map<std::string, uint64_t> faults_;  // By their cause and place.
};

}  // namespace stipple::probes
