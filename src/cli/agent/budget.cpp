#include "cli/agent/budget.h"

#include <algorithm>

#include "base/clock.h"

namespace stipple::agent {
namespace {

// The part of the budget to aim at, which leaves room for a load that varies.
constexpr double kAim = 0.75;
// A file's first moments pay for all of it, so they are only judged at its end.
constexpr uint64_t kStartUp = kSecond;
// How many seconds' worth of the budget may be spent ahead.
constexpr double kCredit = 1;

double share_between(Budget::Reading first, Budget::Reading last) {
  return to_seconds(last.cpu_time - first.cpu_time + 1) / to_seconds(last.time - first.time + 1);
}

}  // namespace

bool Budget::is_overdrawn(Reading reading) {
  if (share_ == 0 || rate_ == 1) return false;
  const uint64_t elapsed = reading.time - debt_start_.time;
  const double debt = to_seconds(reading.cpu_time - debt_start_.cpu_time) - share_ * to_seconds(elapsed);
  const bool counts = debt > 0 && debt_start_.time >= file_start_.time + kStartUp;
  if (!counts) debt_start_ = reading;
  return overdrawn_ = counts && elapsed >= kSecond && debt > share_ * kCredit;
}

void Budget::end_file(Reading reading) {
  if (share_ == 0) return;
  const double used = share_between(overdrawn_ ? debt_start_ : file_start_, reading);
  overdrawn_ = false;
  out_of_reach_ = rate_ == 1 && used > share_;
  const double affordable = static_cast<double>(rate_) * kAim * share_ / used;
  rate_ = static_cast<uint64_t>(std::clamp(affordable, 1.0, static_cast<double>(wanted_rate_)));
}

}  // namespace stipple::agent
