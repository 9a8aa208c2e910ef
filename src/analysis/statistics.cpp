#include "analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stipple {
namespace {

constexpr double kRightAngle = std::numbers::pi / 2;
// From here on, Student's t is within a percent of the normal distribution.
constexpr double kMostDegrees = 1000;

// Where the falling function `tail` reaches `risk`, between 0 and `high`.
template <class Tail>
double solve(Tail tail, double risk, double high) {
  double low = 0;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (tail(middle) > risk ? low : high) = middle;
  }
  return high;
}

// The probability that |t| exceeds sqrt(degrees) * tan(angle), which is a finite series.
double student_tail(double angle, int degrees) {
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return 1 - (odd ? (angle + std::sin(angle) * sum) / kRightAngle : std::sin(angle) * sum);
}

}  // namespace

CriticalValues::CriticalValues(double risk)
    : risk_(risk), normal_(solve([](double z) { return std::erfc(z / std::numbers::sqrt2); }, risk, 40)) {}

double CriticalValues::student(double degrees_of_freedom) {
  if (degrees_of_freedom >= kMostDegrees) return normal_;
  const int degrees = std::max(1, static_cast<int>(degrees_of_freedom));
  const auto [entry, is_new] = known_.try_emplace(degrees);
  if (is_new) {
    const double angle = solve([degrees](double tried) { return student_tail(tried, degrees); }, risk_, kRightAngle);
    entry->second = std::sqrt(degrees) * std::tan(angle);
  }
  return entry->second;
}

Margins count_margins(double count, double deviations) {
  const auto limit = [](double n, double z) {
    const double root = std::max(0.0, 1 - 1 / (9 * n) + z / (3 * std::sqrt(n)));
    return n * root * root * root;
  };
  return {count > 0 ? count - limit(count, -deviations) : 0, limit(count + 1, deviations) - count};
}

}  // namespace stipple
