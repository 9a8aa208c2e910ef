#include "analysis/changes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "analysis/statistics.h"

namespace stipple {
namespace {

using Column = std::vector<PeriodSum> RunWeights::*;

double squared(double value) { return value * value; }

// One function on one side.
struct Share {
  PeriodSum part;
  double value = 0;
  double scatter = 0;   // The sum of the runs' squared deviations.
  double expected = 0;  // What sampling alone would make that.
};

struct Side {
  explicit Side(std::span<const RunWeights> given) : runs(given), count(static_cast<double>(given.size())) {
    for (const RunWeights& run : runs) whole += run.whole;
  }

  double mean() const { return whole.value / count; }

  Share share(Column column, size_t function) const {
    Share found;
    for (const RunWeights& run : runs) found.part += (run.*column)[function];
    found.value = found.part.value / whole.value;
    for (const RunWeights& run : runs) {
      const PeriodSum& own = (run.*column)[function];
      found.scatter += squared(own.value / run.whole.value - found.value);
      const double variance =
          squared(1 - found.value) * own.squares + squared(found.value) * (run.whole.squares - own.squares);
      found.expected += variance / squared(run.whole.value) * (count - 1) / count;
    }
    return found;
  }

  // The samples in a function and those outside it are two counts, each with its own error.
  Margins sampling_margins(const Share& found, double deviations) const {
    const auto margins_of = [&](double value, double squares) {
      const double usual = whole.squares / whole.value;
      const double own = value > 0 && squares > 0 ? squares / value : usual;
      // Samples that are all light may have just missed the heavy ones.
      const double heavy = std::max(own, usual);
      return Margins{count_margins(value / own, deviations).below * own / whole.value,
                     count_margins(value / heavy, deviations).above * heavy / whole.value};
    };
    const Margins in = margins_of(found.part.value, found.part.squares);
    const Margins out = margins_of(whole.value - found.part.value, whole.squares - found.part.squares);
    return {std::hypot((1 - found.value) * in.below, found.value * out.above),
            std::hypot((1 - found.value) * in.above, found.value * out.below)};
  }

  std::span<const RunWeights> runs;
  double count;
  PeriodSum whole;
};

// The variance of a share between runs.
struct Spread {
  double sampling = 0;
  double excess = 0;  // What was seen beyond that; negative if the runs happened to agree better.
  double scale = 0;   // What a function's own time varying by 100% would give.
};

class Comparer {
 public:
  Comparer(std::span<const RunWeights> old_runs, std::span<const RunWeights> new_runs, const ChangeOptions& options)
      : old_(old_runs),
        new_(new_runs),
        options_(options),
        functions_(old_runs.front().self.size()),
        degrees_(old_.count + new_.count - 2),
        sampled_(options.sampled || degrees_ == 0),
        critical_(kFalseAlarmRisk / 2 / static_cast<double>(std::max<size_t>(1, 2 * functions_))) {}

  Changes run() {
    const double drift = drift_factor();
    Changes changes{.whole = {1, 1}, .drift = drift - 1};
    if (!options_.shares) {
      changes.whole = {old_.mean(), new_.mean(), new_.mean() / drift - old_.mean(), new_.mean() * drift - old_.mean()};
      for (const double ratio : {new_.mean() / old_.mean(), typical_ratio()}) {
        slowdowns_.push_back(std::clamp(ratio, 1 / drift, drift));
      }
    }
    if (degrees_ > 0) pool_spreads();
    for (size_t function = 0; function < functions_; ++function) {
      changes.self.push_back(change_of(&RunWeights::self, function));
      changes.total.push_back(change_of(&RunWeights::total, function));
    }
    return changes;
  }

 private:
  // The largest ratio of the two wholes that noise explains.
  double drift_factor() const {
    CriticalValues critical(kFalseAlarmRisk / 2);
    double sampling = 0;
    double scatter = 0;
    for (const Side* side : {&old_, &new_}) {
      if (sampled_) sampling += side->whole.squares / squared(side->whole.value);
      for (const RunWeights& run : side->runs) scatter += squared(std::log(run.whole.value / side->mean()));
    }
    const double by_sampling = critical.normal() * std::sqrt(sampling);
    if (degrees_ == 0) return std::exp(std::hypot(by_sampling, std::log1p(options_.drift)));
    const double error = std::sqrt(scatter / degrees_ * (1 / old_.count + 1 / new_.count));
    return std::exp(std::max(by_sampling, critical.student(degrees_) * error));
  }

  // The median ratio of the larger functions, which shows the machine's speed even if one of them has changed.
  double typical_ratio() const {
    constexpr double kLeastShare = 0.005;
    std::vector<double> ratios;
    for (size_t function = 0; function < functions_; ++function) {
      const double before = old_.share(&RunWeights::self, function).value;
      const double after = new_.share(&RunWeights::self, function).value;
      if (std::min(before, after) >= kLeastShare) ratios.push_back(after * new_.mean() / (before * old_.mean()));
    }
    if (ratios.size() < 3) return 1;
    std::ranges::sort(ratios);
    return std::sqrt(ratios[(ratios.size() - 1) / 2] * ratios[ratios.size() / 2]);
  }

  Spread spread_of(const Share& before, const Share& after) const {
    const double sampling = sampled_ ? (before.expected + after.expected) / degrees_ : 0;
    const double share = (before.value + after.value) / 2;
    return {sampling, (before.scatter + after.scatter) / degrees_ - sampling, squared(share * (1 - share))};
  }

  // A few runs of one function may agree by luck, so none is taken to be steadier than all of them together.
  void pool_spreads() {
    double excess = 0;
    double scales = 0;
    double squared_scales = 0;
    for (size_t function = 0; function < functions_; ++function) {
      const Spread spread = spread_of(old_.share(&RunWeights::self, function), new_.share(&RunWeights::self, function));
      excess += spread.excess;
      scales += spread.scale;
      squared_scales += squared(spread.scale);
    }
    if (excess <= 0 || scales == 0) return;
    common_excess_ = excess / scales;
    // Shares add up to 1, so one of them tells nothing new.
    common_degrees_ = degrees_ * std::max(1.0, squared(scales) / squared_scales - 1);
  }

  // The variance of a share between runs beyond sampling, and the critical value that its uncertainty calls for.
  std::pair<double, double> between_runs(const Share& before, const Share& after) {
    if (degrees_ == 0) return {0, critical_.normal()};
    const Spread spread = spread_of(before, after);
    const double common = common_excess_ * spread.scale;
    const double own = std::max(0.0, spread.excess - common);
    if (common + own == 0) return {0, critical_.normal()};
    // Satterthwaite's degrees of freedom, for a sum of variances that are known more or less well.
    const double degrees =
        squared(spread.sampling + common + own) / (squared(common) / common_degrees_ + squared(own) / degrees_);
    return {common + own, critical_.student(degrees)};
  }

  Change change_of(Column column, size_t function) {
    const Share before = old_.share(column, function);
    const Share after = new_.share(column, function);
    const double normal = critical_.normal();
    const Margins old_margins = sampled_ ? old_.sampling_margins(before, normal) : Margins{};
    const Margins new_margins = sampled_ ? new_.sampling_margins(after, normal) : Margins{};
    const auto [excess, critical] = between_runs(before, after);

    const double old_whole = options_.shares ? 1 : old_.mean();
    const double new_whole = options_.shares ? 1 : new_.mean();
    Change change{before.value * old_whole, after.value * new_whole, HUGE_VAL, -HUGE_VAL};
    for (const double slowdown : slowdowns_) {
      const double whole = new_whole / slowdown;
      const double size = after.value * whole - change.before;
      const double runs = normal * std::sqrt(excess * (squared(old_whole) / old_.count + squared(whole) / new_.count));
      const double below = std::hypot(new_margins.below * whole, old_margins.above * old_whole, runs);
      const double above = std::hypot(new_margins.above * whole, old_margins.below * old_whole, runs);
      // Without any error, rounding would decide.
      const double rounding = 1e-9 * old_whole;
      change.low = std::min(change.low, size - below * critical / normal - rounding);
      change.high = std::max(change.high, size + above * critical / normal + rounding);
    }
    return change;
  }

  Side old_;
  Side new_;
  ChangeOptions options_;
  size_t functions_;
  double degrees_;
  bool sampled_;  // With one run a side, only the number of occurrences says how much their sum may vary.
  CriticalValues critical_;
  // How much slower the machine may have been in the new runs. An interval takes in every case.
  std::vector<double> slowdowns_{1};
  double common_excess_ = 0;
  double common_degrees_ = 1;
};

}  // namespace

PeriodSum PeriodSum::of(const Sample& sample) {
  const auto period = static_cast<double>(sample.period);
  return {period, squared(period) / static_cast<double>(std::max<uint64_t>(1, sample.count))};
}

Changes find_changes(std::span<const RunWeights> old_runs, std::span<const RunWeights> new_runs,
                     const ChangeOptions& options) {
  return Comparer(old_runs, new_runs, options).run();
}

}  // namespace stipple
