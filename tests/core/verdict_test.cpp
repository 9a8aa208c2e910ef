#include "analysis/verdict.h"

#include <gmock/gmock.h>

#include <set>

#include "base/clock.h"
#include "record/missed_time.h"
#include "ui/verdict_text.h"

namespace stipple {
namespace {

using enum Counter;

TEST(Verdict, EachShortfallHasItsCauseAndRemedy) {
  Quality quality;
  quality[kLostRingFull] = 100;
  quality[kUnwoundStacks] = 900;
  quality[kCutNoRule] = 9;
  quality[kFrames] = 5000;
  quality[kJobCpuTime] = 2 * kSecond;
  quality[kMissedKernelForbidden] = kSecond;
  quality[kMissedLost] = kSecond / 10;
  quality[kMissedOther] = kMillisecond;
  EXPECT_EQ(verdict_text(judge(quality, 900), 160), R"(Verdict: poor
  samples  900 taken, 100 lost
           - 100 as the kernel's buffer was full; lower -F, or raise 'ulimit -l'
  stacks   99.0% whole, 9 cut
           - 9 as the code has no unwind table and no frame pointer; build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer
  names    100% of frames named
  time     44.9% of the job's 2.000 s of CPU time covered, 1.101 s missed
           - 1.000 s as this user may not sample the kernel; record as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'
           - 0.100 s as its samples were lost or throttled; lower -F
)");
}

TEST(Verdict, GradesFollowTheWorstShortfall) {
  Quality quality;
  EXPECT_EQ(judge(quality, 1000).grade, Grade::kGood);
  EXPECT_EQ(judge(quality, 50).grade, Grade::kFair);
  EXPECT_EQ(judge(quality, 0).grade, Grade::kPoor);
  quality[kJobCpuTime] = kSecond;
  quality[kMissedExcluded] = kSecond / 2;
  EXPECT_EQ(judge(quality, 1000).grade, Grade::kGood);
  quality[kUnwoundStacks] = 1000;
  quality[kCutWindow] = 100;
  EXPECT_EQ(judge(quality, 1000).grade, Grade::kFair);
  quality[kCutWindow] = 300;
  EXPECT_EQ(judge(quality, 1000).grade, Grade::kPoor);
}

TEST(Verdict, EveryCounterHasItsOwnKeyAndEveryShortfallARemedy) {
  std::set<std::string_view> keys;
  for (const CounterInfo& info : all_counters()) {
    EXPECT_TRUE(keys.insert(info.key).second) << info.key;
    const bool explained = !info.cause.empty() && !info.remedy.empty();
    EXPECT_TRUE(explained || info.shortfall == Shortfall::kNone) << info.key;
  }
}

TEST(Verdict, GivesTheShortestTimesInMilliseconds) {
  Quality quality;
  quality[kJobCpuTime] = 412'000;
  quality[kMissedLastPeriod] = 1;
  EXPECT_THAT(verdict_text(judge(quality, 1), 160),
              ::testing::HasSubstr("of the job's 0.412 ms of CPU time covered, 0.001 ms missed"));
}

TEST(MissedTime, AddsUpToTheJobsTimeWithTheBestKnownCauseFirst) {
  Quality quality;
  quality[kLostRingFull] = 5;
  count_missed_time({.job_time = 1000,
                     .sampled_time = 500,
                     .period = 10,
                     .exclusion = kMissedKernelForbidden,
                     .excluded_time = 300,
                     .open_periods = 12},
                    quality);
  EXPECT_EQ(quality[kMissedLost], 50);
  EXPECT_EQ(quality[kMissedShortLives], 120);
  EXPECT_EQ(quality[kMissedKernelForbidden], 330);
  EXPECT_EQ(quality.total(Shortfall::kMissed), 500);
}

}  // namespace
}  // namespace stipple
