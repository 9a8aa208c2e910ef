// The error rates of a comparison, on samples drawn from programs whose truth is known. The seeds are fixed.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "analysis/changes.h"
#include "analysis/statistics.h"

namespace stipple::test {
namespace {

constexpr int kTrials = 400;

// A function's expected samples. Every ten in a row have one caller.
using Program = std::vector<double>;

// 10,000 samples: `first` in function 0, and the rest by Zipf's law.
Program program_of(size_t functions, double first = 1000) {
  Program program{0};
  for (size_t rank = 1; rank < functions; ++rank) program.push_back(1.0 / static_cast<double>(rank));
  const double sum = std::reduce(program.begin(), program.end());
  for (double& samples : program) samples *= (10'000 - first) / sum;
  program[0] = first;
  return program;
}

struct Noise {
  double machine = 0;   // The relative deviation of a whole run,
  double function = 0;  // and of each function by itself.
  double period = 1;
  bool uneven = false;  // Some samples weigh ten times as much as others.
};

class Simulation : public testing::Test {
 protected:
  std::vector<RunWeights> record(const Program& program, int count, Noise noise = {}) {
    std::vector<RunWeights> runs(count);
    for (RunWeights& run : runs) {
      run.self = run.total = std::vector<PeriodSum>(program.size() + (program.size() + 9) / 10);
      const double speed = std::exp(noise.machine * normal(random));
      for (size_t i = 0; i < program.size(); ++i) {
        const double time = program[i] * speed * std::exp(noise.function * normal(random));
        for (const double period : noise.uneven ? std::vector{0.3, 3.0} : std::vector{noise.period}) {
          const double samples = std::poisson_distribution<>(time / period / (noise.uneven ? 2 : 1))(random);
          for (PeriodSum* sum : {&run.whole, &run.self[i], &run.total[i], &run.total[program.size() + i / 10]}) {
            *sum += {samples * period, samples * period * period};
          }
        }
      }
    }
    return runs;
  }

  // The share of trials in which `holds`.
  static double rate(const std::function<bool()>& holds) {
    int count = 0;
    for (int trial = 0; trial < kTrials; ++trial) count += holds() ? 1 : 0;
    return static_cast<double>(count) / kTrials;
  }

  static bool alarms(const Changes& changes) {
    return changes.whole.real() || std::ranges::any_of(changes.self, &Change::real) ||
           std::ranges::any_of(changes.total, &Change::real);
  }

  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): the rates must repeat.
  std::normal_distribution<> normal;
};

TEST_F(Simulation, AnUnchangedProgramSeldomRaisesAnAlarm) {
  struct Case {
    const char* name;
    size_t functions;
    int old_runs, new_runs;
    Noise old_noise, new_noise;
  };
  const Noise restless{.machine = 0.1, .function = 0.1};
  for (const Case& one : std::initializer_list<Case>{
           {"3 functions", 3, 1, 1},
           {"100 functions", 100, 1, 1},
           {"1000 functions", 1000, 1, 1},
           {"rates 20 to 1", 100, 1, 1, {.period = 20}, {}},
           {"uneven periods", 100, 1, 1, {.uneven = true}, {.uneven = true}},
           {"a drifting machine", 100, 1, 1, {.machine = 0.05}, {.machine = 0.05}},
           {"3 steady runs", 100, 3, 3},
           {"2 restless runs", 100, 2, 2, restless, restless},
           {"3 restless runs", 100, 3, 3, restless, restless},
           {"3 restless runs of 3 functions", 3, 3, 3, restless, restless},
           {"5 restless runs and 1", 100, 5, 1, restless, restless},
       }) {
    const Program program = program_of(one.functions);
    int by_shares = 0;
    const double by_time = rate([&] {
      const auto before = record(program, one.old_runs, one.old_noise);
      const auto after = record(program, one.new_runs, one.new_noise);
      by_shares += alarms(find_changes(before, after, {.shares = true})) ? 1 : 0;
      return alarms(find_changes(before, after, {}));
    });
    std::printf("false alarms, %s: %.1f%%, by shares %.1f%%\n", one.name, 100 * by_time, 100.0 * by_shares / kTrials);
    EXPECT_LE(by_time, 0.05) << one.name;
    EXPECT_LE(by_shares, 0.05 * kTrials) << one.name;
  }
}

TEST_F(Simulation, GrowthFromTenToThirteenPercentIsCaught) {
  for (const auto& [functions, runs] : {std::pair(3, 1), {100, 1}, {1000, 1}, {100, 3}}) {
    const Program before = program_of(functions);
    const Program after = program_of(functions, 1300);
    for (const bool shares : {false, true}) {
      int covered = 0;
      const double caught = rate([&, runs = runs] {
        const Change change = find_changes(record(before, runs), record(after, runs), {.shares = shares}).self[0];
        const double truth = shares ? 0.03 : 300;
        covered += change.low <= truth && truth <= change.high ? 1 : 0;
        return change.low > 0;
      });
      std::printf("caught among %d functions, %d a side, by %s: %.1f%%\n", functions, runs, shares ? "shares" : "time",
                  100 * caught);
      EXPECT_GE(caught, 0.95);
      EXPECT_GE(covered, 0.95 * kTrials);
    }
  }
}

TEST_F(Simulation, SpeedingUpOneFunctionOnASlowerMachineBlamesNoOther) {
  const Program before = program_of(30, 4000);
  Program after = before;
  for (double& samples : after) samples *= 1.15;
  after[0] = 1000;
  const double right = rate([&] {
    const Changes changes = find_changes(record(before, 1), record(after, 1), {});
    return changes.self[0].high < 0 && std::ranges::count_if(changes.self, &Change::real) == 1;
  });
  EXPECT_GE(right, 0.95);
}

TEST_F(Simulation, SeveralRunsShowThatEverythingGotSlower) {
  const Program before = program_of(30);
  Program after = before;
  for (double& samples : after) samples *= 1.1;
  const Noise noise{.machine = 0.01};
  EXPECT_GE(rate([&] { return find_changes(record(before, 4, noise), record(after, 4, noise), {}).whole.low > 0; }),
            0.95);
}

TEST(Statistics, AgreeWithPrintedTables) {
  CriticalValues usual(0.05);
  EXPECT_NEAR(usual.normal(), 1.960, 0.001);
  for (const auto& [degrees, t] : {std::pair(1.0, 12.706), {2, 4.303}, {3.9, 3.182}, {4, 2.776}, {30, 2.042}}) {
    EXPECT_NEAR(usual.student(degrees), t, 0.001);
  }
  EXPECT_NEAR(CriticalValues(0.001).student(5), 6.869, 0.001);
  EXPECT_NEAR(count_margins(0, 1.96).above, 3.69, 0.03);
  EXPECT_NEAR(10 - count_margins(10, 1.96).below, 4.795, 0.01);
  EXPECT_NEAR(10 + count_margins(10, 1.96).above, 18.39, 0.01);
}

}  // namespace
}  // namespace stipple::test
