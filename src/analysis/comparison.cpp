#include "analysis/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/wall_time.h"
#include "base/clock.h"
#include "base/error.h"

namespace stipple {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;

std::vector<EventId> sampled_events(const ComparedRun& run) {
  std::vector<EventId> events;
  for (uint32_t i = 0; i < run.tally->events().size(); ++i) {
    if (run.tally->events()[i].whole.value > 0) events.push_back(EventId{i});
  }
  return events;
}

// The event of the same name or, since tools name their timers differently, the only one that measures CPU time.
std::optional<EventId> find_event(const ComparedRun& run, const Event& wanted, const ComparedRun& owner) {
  const auto timers_of = [](const ComparedRun& one) {
    std::vector<EventId> events = sampled_events(one);
    std::erase_if(events, [&](EventId id) {
      return !(*one.profile)[id].is_time() || (*one.profile)[id].name == Event::kWaiting;
    });
    return events;
  };
  for (const EventId id : sampled_events(run)) {
    if ((*run.profile)[id].name == wanted.name && (*run.profile)[id].unit == wanted.unit) return id;
  }
  const std::vector<EventId> theirs = timers_of(owner);
  const std::vector<EventId> ours = timers_of(run);
  if (theirs.size() == 1 && ours.size() == 1 && (*owner.profile)[theirs.front()] == wanted) return ours.front();
  return std::nullopt;
}

// Gives a row to each function that is on a stack in any run, as only those count among the compared.
class Weigher {
 public:
  explicit Weigher(const FunctionMatch& match) : match_(match), row_of_(match.functions.size() + 1, kNoRow) {}

  void add(const Profile& profile, const RunTally::EventSums& sums) {
    const std::vector<uint32_t>& numbers = match_.numbers[runs_.size()];
    RunWeights& run = runs_.emplace_back(RunWeights{sums.whole});
    std::vector<uint32_t> last_counted(row_of_.size(), kNoRow);
    for (uint32_t stack = 0; stack < sums.stacks.size(); ++stack) {
      if (sums.stacks[stack].value == 0) continue;
      bool innermost = true;
      const auto count = [&](size_t function) {
        const uint32_t row = row_for(function);
        if (row >= run.self.size()) resize(run);
        if (std::exchange(innermost, false)) run.self[row] += sums.stacks[stack];
        if (std::exchange(last_counted[row], stack) != stack) run.total[row] += sums.stacks[stack];
      };
      profile.for_each_frame(StackId{stack}, [&](FrameId frame) { count(numbers[index_of(profile[frame].function)]); });
      if (innermost) count(match_.functions.size());
    }
  }

  std::span<const RunWeights> finish() {
    for (RunWeights& run : runs_) resize(run);
    return runs_;
  }
  const std::vector<MatchedFunction>& functions() const { return functions_; }

 private:
  uint32_t row_for(size_t function) {
    if (row_of_[function] == kNoRow) {
      row_of_[function] = static_cast<uint32_t>(functions_.size());
      functions_.push_back(function < match_.functions.size() ? match_.functions[function]
                                                              : MatchedFunction{"[no stack]"});
    }
    return row_of_[function];
  }
  void resize(RunWeights& run) const {
    run.self.resize(functions_.size());
    run.total.resize(functions_.size());
  }

  const FunctionMatch& match_;
  std::vector<uint32_t> row_of_;  // The last is for samples without a stack.
  std::vector<MatchedFunction> functions_;
  std::vector<RunWeights> runs_;
};

// A wait is measured, so it is no less certain than if the timer had sampled it. It gets no more credit than that, as
// the usual weight of a sample is also what a function that had none may have missed.
RunTally::EventSums with_measured_waits(const Profile& profile, RunTally::EventSums wall) {
  uint64_t interval = wall.longest_on_cpu;
  for (const Event& event : profile.events()) {
    if (event.is_time() && event.frequency != 0) interval = std::max(interval, kSecond / event.frequency);
  }
  if (interval == 0) return wall;
  wall.whole = {};
  for (PeriodSum& stack : wall.stacks) {
    stack.squares = std::min(stack.squares, stack.value * static_cast<double>(interval));
    wall.whole += stack;
  }
  return wall;
}

EventComparison compare_event(std::span<const ComparedRun> runs, size_t old_count, std::span<const EventId> events,
                              const FunctionMatch& match, ChangeOptions options) {
  EventComparison result{(*runs.back().profile)[events.back()]};
  Weigher weigher(match);
  for (size_t i = 0; i < runs.size(); ++i) {
    const RunTally::EventSums& sums = runs[i].tally->events()[index_of(events[i])];
    const Profile& profile = *runs[i].profile;
    // With one run a side, only the number of waits says how much their sum may vary.
    const bool has_measured_waits = runs.size() > 2 && profile[events[i]].name == WallTime::kEvent;
    has_measured_waits ? weigher.add(profile, with_measured_waits(profile, sums)) : weigher.add(profile, sums);
    (i < old_count ? result.old_samples : result.new_samples) += sums.samples;
  }
  const std::span<const RunWeights> weights = weigher.finish();
  options.sampled = result.event.name != Event::kWaiting;
  const Changes changes = find_changes(weights.first(old_count), weights.subspan(old_count), options);
  result.whole = changes.whole;
  result.drift = changes.drift;
  for (size_t i = 0; i < changes.self.size(); ++i) {
    result.functions.push_back({weigher.functions()[i], changes.self[i], changes.total[i]});
  }
  std::ranges::stable_sort(result.functions, std::greater(), [](const FunctionChange& row) {
    const Change& deciding = row.total.real() && !row.self.real() ? row.total : row.self;
    return std::tuple(row.self.real(), row.real(), std::abs(deciding.size()), std::abs(row.total.size()));
  });
  return result;
}

[[noreturn]] void refuse_events(std::span<const ComparedRun> runs) {
  std::vector<std::string> parts;
  for (const ComparedRun& run : runs) {
    std::vector<std::string_view> names;
    for (const EventId id : sampled_events(run)) names.push_back((*run.profile)[id].name);
    if (names.empty()) throw Error("{} has no samples to compare", run.file);
    parts.push_back(fmt::format("{} has {}", run.file, fmt::join(names, " and ")));
  }
  throw Error("these profiles have no event in common: {}", fmt::format("{}", fmt::join(parts, "; ")));
}

}  // namespace

void RunTally::add(const Sample& sample) {
  if (index_of(sample.event) >= events_.size()) events_.resize(index_of(sample.event) + 1);
  EventSums& sums = events_[index_of(sample.event)];
  if (index_of(sample.stack) >= sums.stacks.size()) sums.stacks.resize(index_of(sample.stack) + 1);
  const PeriodSum weight = PeriodSum::of(sample);
  sums.stacks[index_of(sample.stack)] += weight;
  sums.whole += weight;
  sums.samples += sample.count;
  if (sample.cpu != kUnknownCpu && sample.count != 0) {
    sums.longest_on_cpu = std::max(sums.longest_on_cpu, sample.period / sample.count);
  }
}

bool EventComparison::has_regression(double percent) const {
  return regressed(whole, percent) || std::ranges::any_of(functions, [&](const FunctionChange& row) {
           return regressed(row.self, percent) || regressed(row.total, percent);
         });
}

Comparison compare(std::span<const ComparedRun> old_runs, std::span<const ComparedRun> new_runs,
                   ChangeOptions options) {
  std::vector<ComparedRun> runs(old_runs.begin(), old_runs.end());
  runs.insert(runs.end(), new_runs.begin(), new_runs.end());
  std::vector<const Profile*> profiles;
  profiles.reserve(runs.size());
  for (const ComparedRun& run : runs) profiles.push_back(run.profile);
  const FunctionMatch match = match_functions(profiles);

  Comparison comparison;
  std::set<std::vector<EventId>> compared;
  std::set<std::string_view> left_out;
  for (const ComparedRun& owner : runs) {
    for (const EventId wanted : sampled_events(owner)) {
      const Event& event = (*owner.profile)[wanted];
      std::vector<EventId> events;
      for (const ComparedRun& run : runs) {
        const std::optional<EventId> found = find_event(run, event, owner);
        if (!found) break;
        events.push_back(*found);
      }
      if (events.size() == runs.size()) {
        if (!compared.insert(events).second) continue;
        comparison.events.push_back(compare_event(runs, old_runs.size(), events, match, options));
        if (const Event& first = (*runs.front().profile)[events.front()];
            first.name != comparison.events.back().event.name) {
          comparison.notes.push_back(fmt::format("{} is compared with {}, which may cover other code.", first.name,
                                                 comparison.events.back().event.name));
        }
      } else if (left_out.insert(event.name).second) {
        comparison.notes.push_back(
            fmt::format("{} is not compared: {} has no samples of it.", event.name, runs[events.size()].file));
      }
    }
  }
  if (comparison.events.empty()) refuse_events(runs);
  return comparison;
}

}  // namespace stipple
