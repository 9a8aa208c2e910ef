// Runs checked expressions against one firing at a time. It holds all of a script's state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/aggregation.h"
#include "probes/code_view.h"
#include "probes/firing.h"
#include "probes/printer.h"
#include "probes/program.h"
#include "probes/storage.h"

namespace stipple::probes {

// Ends the clause that it happens in, and no more.
struct Fault {
  const Expression* place;
  std::string_view cause;
};

class Evaluator {
 public:
  // What the script prints is added to `out`.
  Evaluator(const Program& program, const Profile& profile, const Surroundings& surroundings, std::string& out);

  // Clause-local variables last until the next call.
  void start_firing(size_t probe, const Firing& firing);
  // Throws Fault.
  int64_t evaluate(const Expression& expression);
  // A faulting clause's output is discarded, so what its actions did to aggregations is undone as well.
  void end_clause(bool faulted) {
    for (Aggregation* aggregation : acted_on_) aggregation->end_actions(faulted);
    acted_on_.clear();
  }

  const std::optional<int>& exit_status() const { return exit_status_; }
  const std::vector<Aggregation>& aggregations() const { return aggregations_; }
  Printer& printer() { return printer_; }
  std::string_view naming_failure() const { return code_.naming_failure(); }
  uint64_t aggregation_drops() const { return aggregation_budget_.drops(); }
  uint64_t variable_drops() { return variables_.budget().drops(); }

 private:
  // A thread's names as strings, and what its process said when it was first asked.
  struct ThreadNotes {
    std::optional<int64_t> name;
    std::optional<int64_t> process_name;
    std::optional<ProcessFacts> facts;
  };

  int64_t evaluate_binary(const Expression& binary);
  int64_t assign(const Expression& assignment);
  void aggregate(const Expression& update);
  // Nothing if a key is a new string and there is no room for it.
  std::optional<Key> key_of(const Expression& owner, Budget& budget, uint64_t drops);

  int64_t read(Builtin builtin);
  int64_t read_thread(Builtin builtin);
  int64_t read_pc(bool kernel);
  int64_t read_caller(bool kernel);

  // In evaluator_calls.cpp.
  int64_t call(const Expression& call);
  int64_t call_on_string(const Expression& call);
  int64_t name_code(Call function, uint64_t address);
  Aggregation& act_on(const Expression& name);
  void print_formatted(const Expression& call);
  void print_aggregations(const Expression& call);
  void truncate(Aggregation& aggregation, int64_t keep);

  const Program& program_;
  const Profile& profile_;
  const Surroundings& surroundings_;
  Strings strings_;
  Variables variables_;
  Budget aggregation_budget_;
  std::vector<Aggregation> aggregations_;
  std::vector<Aggregation*> acted_on_;  // By the present clause.
  CodeView code_;
  Printer printer_;
  std::vector<ThreadNotes> threads_;
  std::vector<std::array<int64_t, 3>> frame_names_;  // For func(), mod() and uaddr(); 0 until it is asked for.
  size_t probe_ = 0;
  Firing firing_;
  std::optional<int> exit_status_;
};

}  // namespace stipple::probes
