#include "pmu/counts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stipple {
namespace {

struct Sum {
  double value = 0;
  double enabled = 0;
  double running = 0;

  void add(const Reading& reading, double scale) {
    const auto ran = static_cast<double>(reading.running);
    const double wanted = std::max(static_cast<double>(reading.enabled), ran);
    enabled += wanted;
    running += ran;
    if (ran == 0) {
      unseen += wanted;
    } else {
      value += static_cast<double>(reading.value) * scale * (wanted / ran);
    }
  }

  // A thread that never got a counter is taken to be like those that did.
  Count count() const {
    if (enabled == 0) return {0.0, 1};
    if (running == 0) return {std::nullopt, 0};
    return {value * (enabled / (enabled - unseen)), running / enabled};
  }

  double unseen = 0;
};

}  // namespace

std::vector<Count> add_up(std::span<const PlannedEvent> plan, std::span<const Readings> readings, bool per_thread) {
  std::vector<Count> counts;
  for (const Event& event : reported_events(plan)) {
    Sum sum;
    for (const Readings& place : readings) {
      // A thread is on one kind of core at a time, so the parts of a hybrid event share its time between them.
      Reading shared;
      double scale = 1;
      for (size_t i = 0; i < plan.size(); ++i) {
        if (plan[i].event != event) continue;
        scale = plan[i].scale;
        if (!per_thread) {
          sum.add(place[i], scale);
          continue;
        }
        shared.value += place[i].value;
        shared.running += place[i].running;
        // Time on a kind of core that lacks the event looks like waiting for a counter, and must not be made up for.
        if (!plan[i].misses_cores) shared.enabled = std::max(shared.enabled, place[i].enabled);
      }
      sum.add(shared, scale);
    }
    counts.push_back(sum.count());
  }
  return counts;
}

std::optional<Spread> Spread::of(std::span<const double> values) {
  if (values.empty()) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  Spread spread{std::accumulate(values.begin(), values.end(), 0.0) / count};
  double squares = 0;
  for (const double value : values) squares += (value - spread.mean) * (value - spread.mean);
  if (values.size() > 1) spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

}  // namespace stipple
