// The two distributions that a comparison needs.
#pragma once

#include <map>

namespace stipple {

// How many standard errors an estimate strays from the truth, in either direction, with probability `risk`.
class CriticalValues {
 public:
  explicit CriticalValues(double risk);

  // If the standard error is known.
  double normal() const { return normal_; }
  // If it is estimated: Student's t. The degrees of freedom are rounded down, which errs on the safe side.
  double student(double degrees_of_freedom);

 private:
  double risk_;
  double normal_;
  std::map<int, double> known_;
};

// How far the truth may lie from an estimate.
struct Margins {
  double below = 0;
  double above = 0;
};

// For the mean of a Poisson count, at `deviations` on the normal scale. Byar's approximation, which unlike the square
// root of the count also holds for few samples or none.
Margins count_margins(double count, double deviations);

}  // namespace stipple
