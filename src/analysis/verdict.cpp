#include "analysis/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/text.h"

namespace stipple {
namespace {

// The shares of a whole that may fall short in a good profile, and in a fair one.
constexpr double kGoodShortfall = 0.05;
constexpr double kFairShortfall = 0.25;
// With fewer samples, a share near one half is uncertain by more than ten points.
constexpr uint64_t kEnoughSamples = 100;

double share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Grade grade_of(double shortfall) {
  return shortfall <= kGoodShortfall ? Grade::kGood : shortfall <= kFairShortfall ? Grade::kFair : Grade::kPoor;
}

// Rounded down, so that only all is 100%.
std::string percent_without(uint64_t part, uint64_t whole) {
  return part == 0 ? "100%" : fmt::format("{:.1f}%", std::floor(1000 * (1 - share(part, whole))) / 10);
}

std::string seconds(uint64_t time) {
  if (time < kMillisecond) return fmt::format("{:.3f} ms", std::ceil(to_seconds(time) * 1e6) / 1e3);
  return fmt::format("{:.{}f} s", to_seconds(time), time < 10 * kSecond ? 3 : 1);
}

void add_causes(Finding& finding, const Quality& quality, Shortfall shortfall, std::string (*amount)(uint64_t)) {
  for (const CounterInfo& info : all_counters()) {
    if (info.shortfall == shortfall && quality[info.counter] > 0)
      finding.causes.push_back({amount(quality[info.counter]), &info});
  }
  std::ranges::stable_sort(finding.causes, std::greater<>(),
                           [&](const Finding::Cause& cause) { return quality[cause.counter->counter]; });
}

Finding judge_samples(const Quality& quality, uint64_t samples) {
  const uint64_t lost = quality.total(Shortfall::kLost);
  const uint64_t throttled = quality.total(Shortfall::kPaused);
  Finding finding{"samples", grade_of(share(lost, lost + samples)), with_commas(samples) + " taken, "};
  finding.summary += lost + throttled == 0 ? "none lost or throttled" : with_commas(lost) + " lost";
  if (throttled > 0) finding.summary += ", throttled " + count_of(throttled, "time");
  if (samples < kEnoughSamples) finding.summary += "; too few for exact shares, so record for longer or raise -F";
  if (throttled > 0 || samples < kEnoughSamples) finding.grade = std::max(finding.grade, Grade::kFair);
  if (samples == 0) finding.grade = Grade::kPoor;
  add_causes(finding, quality, Shortfall::kLost, with_commas);
  add_causes(finding, quality, Shortfall::kPaused, [](uint64_t times) { return count_of(times, "time"); });
  return finding;
}

// For a topic where `part` of `whole` fell short.
Finding judge_share(std::string_view topic, const Quality& quality, Shortfall shortfall, uint64_t whole,
                    std::string_view good, std::string_view bad) {
  const uint64_t part = std::min(quality.total(shortfall), whole);
  Finding finding{topic, grade_of(share(part, whole)), fmt::format("{} {}", percent_without(part, whole), good)};
  const auto amount = shortfall == Shortfall::kMissed ? seconds : with_commas;
  if (part > 0) finding.summary += fmt::format(", {} {}", amount(part), bad);
  add_causes(finding, quality, shortfall, amount);
  return finding;
}

Finding judge_waiting(const Quality& quality) {
  const uint64_t time = quality[Counter::kWaitingTime];
  const uint64_t unknown = std::min(quality[Counter::kWaitingWithoutStack], time);
  Finding finding{"waiting", grade_of(share(unknown, time)),
                  fmt::format("{} of {} off the CPUs has a stack", percent_without(unknown, time), seconds(time))};
  // Even root has none for a new thread's wait for its first CPU.
  if (unknown > time / 100) {
    const auto counter = std::ranges::find(all_counters(), Counter::kWaitingWithoutStack, &CounterInfo::counter);
    finding.causes.push_back({seconds(unknown) + " has none", &*counter});
  }
  return finding;
}

}  // namespace

std::string_view grade_name(Grade grade) {
  return grade == Grade::kGood ? "good" : grade == Grade::kFair ? "fair" : "poor";
}

Verdict judge(const Quality& quality, uint64_t samples) {
  Verdict verdict{.findings = {judge_samples(quality, samples)}, .notes = quality.notes()};
  if (const uint64_t stacks = quality[Counter::kUnwoundStacks]) {
    verdict.findings.push_back(judge_share("stacks", quality, Shortfall::kCut, stacks, "whole", "cut"));
  }
  if (const uint64_t frames = quality[Counter::kFrames]) {
    Finding names = judge_share("names", quality, Shortfall::kUnnamed, frames, "of frames named", "unnamed");
    // A function without a name is still one row with the right time.
    names.grade = std::min(names.grade, Grade::kFair);
    verdict.findings.push_back(std::move(names));
  }
  if (const uint64_t time = quality[Counter::kJobCpuTime]) {
    const std::string covered = fmt::format("of the job's {} of CPU time covered", seconds(time));
    Finding coverage = judge_share("time", quality, Shortfall::kMissed, time, covered, "missed");
    // The job's time and the timer are two clocks, which never quite agree.
    const uint64_t noise = time / 100;
    std::erase_if(coverage.causes, [&](const Finding::Cause& cause) {
      return &cause != &coverage.causes.front() && quality[cause.counter->counter] < noise;
    });
    // What the user chose to leave out is no fault.
    coverage.grade = grade_of(share(quality.total(Shortfall::kMissed) - quality[Counter::kMissedExcluded], time));
    verdict.findings.push_back(std::move(coverage));
  }
  if (quality[Counter::kWaitingTime] > 0) verdict.findings.push_back(judge_waiting(quality));
  if (quality[Counter::kDamagedParts] > 0) verdict.grade = Grade::kFair;
  for (const Finding& finding : verdict.findings) verdict.grade = std::max(verdict.grade, finding.grade);
  return verdict;
}

}  // namespace stipple
