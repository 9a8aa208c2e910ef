#include "record/timer_account.h"

#include <gmock/gmock.h>

namespace stipple::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

// One timer on CPU 0, whose deadlines are 1010, 2010 and so on.
class OneTimer : public ::testing::Test {
 protected:
  uint64_t sample(uint64_t time, bool is_idle = false) { return account.on_sample(time, 0, EventId{}, is_idle); }

  std::vector<std::pair<uint64_t, uint64_t>> catch_ups;  // Time and lateness.
  TimerAccount account{
      std::array{TimerAccount::Timer{EventId{}, 0, 1000}}, 0, 20,
      [this](const auto&, uint64_t time, uint64_t lateness) { catch_ups.emplace_back(time, lateness); }};
};

TEST_F(OneTimer, LatenessIsMeasuredFromTheEarliestArrivalsAndNeverAddsUp) {
  EXPECT_EQ(sample(1050), 0);
  EXPECT_EQ(sample(2010), 0);
  EXPECT_EQ(sample(3910), 900);
  for (uint64_t i = 4; i < 2000; ++i) ASSERT_EQ(sample(1000 * i + 10 + i % 7 * 100), i % 7 * 100) << i;
  EXPECT_EQ(account.drops(), 0);
}

TEST_F(OneTimer, TheFitFollowsATimerThatWasRestarted) {
  for (const uint64_t shift : {0, 400, 990, 1500}) {
    uint64_t lateness = 0;
    for (uint64_t i = 1; i <= 400; ++i) {
      lateness = sample(1000 * (400 * (shift / 400) + i) + 10 + shift + i % 2 * 5);
    }
    EXPECT_EQ(lateness, 0) << shift;
  }
  EXPECT_LE(account.drops(), 1);
}

TEST_F(OneTimer, ASkippedFiringIsIdleOnlyIfTheCpuWasIdleAtItsDeadline) {
  sample(1010);
  account.on_switch(1500, 0, false, true);
  account.on_switch(3200, 0, true, false);  // After 2010 and 3010.
  account.on_switch(4100, 0, false, true);  // After 4010.
  EXPECT_EQ(sample(5015, true), 5);
  EXPECT_THAT(catch_ups, ElementsAre(Pair(3000, 1000), Pair(4000, 1000)));
  EXPECT_EQ(account.drops(), 1);
  EXPECT_EQ(account.dropped_time(EventId{}), 1000);
}

TEST_F(OneTimer, ASleepingCpuIsCaughtUpWithoutWakingUp) {
  account.on_switch(100, 0, false, true);
  account.advance(5500);
  EXPECT_EQ(catch_ups.size(), 4);
  account.finish(10'500);
  EXPECT_EQ(catch_ups.size(), 10);
  EXPECT_EQ(account.drops(), 0);
}

TEST_F(OneTimer, TheFirstSwitchProvesThePast) {
  account.advance(3500);
  EXPECT_THAT(catch_ups, IsEmpty());
  account.on_switch(3600, 0, true, false);
  sample(4010);
  EXPECT_THAT(catch_ups, ElementsAre(Pair(3600, 2600), Pair(3600, 1600), Pair(4000, 1000)));
}

TEST_F(OneTimer, ACpuThatNeverShowsItselfHasOnlyDrops) {
  account.finish(5500);
  EXPECT_THAT(catch_ups, IsEmpty());
  EXPECT_EQ(account.drops(), 4);
}

TEST_F(OneTimer, LostRecordsProveNothing) {
  account.on_switch(100, 0, false, true);
  account.on_loss();
  account.on_switch(4500, 0, true, false);
  sample(5010);
  EXPECT_THAT(catch_ups, IsEmpty());
  EXPECT_EQ(account.drops(), 4);
}

TEST(TimerAccount, CatchUpsOfSeveralCpusAndRatesComeInOrder) {
  std::vector<uint64_t> times;
  const std::vector<TimerAccount::Timer> timers{{EventId{0}, 0, 1000}, {EventId{1}, 0, 300}, {EventId{0}, 2, 1000}};
  TimerAccount account(timers, 0, 0, [&](const auto&, uint64_t time, uint64_t) { times.push_back(time); });
  account.on_switch(1, 0, false, true);
  account.on_switch(2, 2, false, true);
  account.finish(30'000);
  EXPECT_EQ(times.size(), 30 + 100 + 30);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

}  // namespace
}  // namespace stipple::test
