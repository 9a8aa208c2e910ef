// Compares old and new profiles function by function, for each event that all of them have.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/changes.h"
#include "analysis/function_match.h"

namespace stipple {

// Adds up one run's samples by event and stack.
class RunTally final : public SampleSink {
 public:
  struct EventSums {
    uint64_t samples = 0;
    uint64_t longest_on_cpu = 0;  // Of the periods of single samples.
    PeriodSum whole;
    std::vector<PeriodSum> stacks;
  };

  void add(const Sample& sample) override;
  // Those at the end that have no samples are left out.
  std::span<const EventSums> events() const { return events_; }

 private:
  std::vector<EventSums> events_;
};

struct ComparedRun {
  std::string file;
  const Profile* profile = nullptr;
  const RunTally* tally = nullptr;
};

struct FunctionChange {
  MatchedFunction function;
  Change self;
  Change total;

  bool real() const { return self.real() || total.real(); }
};

struct EventComparison {
  Event event;
  uint64_t old_samples = 0;
  uint64_t new_samples = 0;
  Change whole;
  double drift = 0;
  // Real changes of self first, then real ones of the total, then the rest; each by size.
  std::vector<FunctionChange> functions;

  // The change as a percentage of the old whole, which for shares is percentage points.
  double impact(const Change& change) const { return 100 * change.size() / whole.before; }
  bool regressed(const Change& change, double percent) const { return change.low > 0 && impact(change) > percent; }
  // Whether any function, or the whole, has.
  bool has_regression(double percent) const;
};

struct Comparison {
  std::vector<EventComparison> events;
  std::vector<std::string> notes;  // On events that are left out.
};

// Throws if the runs have no event in common.
Comparison compare(std::span<const ComparedRun> old_runs, std::span<const ComparedRun> new_runs, ChangeOptions options);

}  // namespace stipple
