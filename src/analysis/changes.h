// Tells change from noise in the weights of old and new runs. docs/comparing.md explains the method.
//
// A function's time is its share times the whole, and the two have different noise. Shares vary by sampling and from
// run to run, and there are many, so their intervals are widened by their number. The whole varies with the speed of
// the machine, which is one question however many functions there are. Each gets half of the risk.
//
// What always holds: a change is real if, and only if, its interval leaves out 0.
#pragma once

#include <span>
#include <vector>

#include "model/sample.h"

namespace stipple {

// Of calling any change real when the program is the same.
constexpr double kFalseAlarmRisk = 0.05;

// A sum of periods, with what it takes to know its sampling error when they differ.
struct PeriodSum {
  double value = 0;
  double squares = 0;

  static PeriodSum of(const Sample& sample);
  PeriodSum& operator+=(const PeriodSum& other) {
    value += other.value;
    squares += other.squares;
    return *this;
  }
};

// One event in one run. The whole is above 0, and all runs number their functions alike.
struct RunWeights {
  PeriodSum whole;
  std::vector<PeriodSum> self;
  std::vector<PeriodSum> total;
};

struct ChangeOptions {
  bool shares = false;  // Compare shares, and not amounts.
  // With one run a side: by how much the machine may have been slower in one than in the other. A busy virtual
  // machine often differs by more than a fifth.
  double drift = 0.5;
  bool sampled = true;  // False if every occurrence was recorded.
};

// In the mean of a side's runs, and in the event's unit or, for shares, as a fraction of 1.
struct Change {
  double before = 0;
  double after = 0;
  double low = 0;  // The interval of after - before.
  double high = 0;

  double size() const { return after - before; }
  bool real() const { return low > 0 || high < 0; }
};

struct Changes {
  Change whole;
  double drift = 0;  // As in the options, or as the runs show it.
  std::vector<Change> self;
  std::vector<Change> total;
};

Changes find_changes(std::span<const RunWeights> old_runs, std::span<const RunWeights> new_runs,
                     const ChangeOptions& options);

}  // namespace stipple
