#include "record/waiting/wait_account.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/clock.h"
#include "support/profiles.h"

namespace stipple::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using State = WaitAccount::State;

constexpr WaitAccount::Task kThread{10, 11};
constexpr uint64_t ms(uint64_t count) { return count * kMillisecond; }

class Account : public ::testing::Test, WaitAccount::Witness {
 protected:
  ThreadId row_of(WaitAccount::Task task) override { return loaded.profile.intern(Thread{task.first, task.second}); }
  bool exists(WaitAccount::Task /*task*/) override { return alive; }
  void request_stack(WaitAccount::Task /*task*/) override { ++requests; }
  std::optional<StackId> stack_between(WaitAccount::Task /*task*/, uint64_t from, uint64_t until) override {
    if (read_at < from || read_at > until) return std::nullopt;
    return loaded.stack("main;seen");
  }

  // As "START-END stack", in milliseconds.
  std::vector<std::string> waits() const {
    std::vector<std::string> lines;
    lines.reserve(loaded.samples.size());
    for (const Sample& sample : loaded.samples) {
      lines.push_back(fmt::format("{}-{} {}", (sample.time - sample.period) / kMillisecond, sample.time / kMillisecond,
                                  loaded.text_of(sample.stack)));
    }
    return lines;
  }

  LoadedProfile loaded;
  WaitAccount account{loaded.profile, EventId{}, *this, loaded};
  uint64_t read_at = 0;
  bool alive = true;
  int requests = 0;
};

TEST_F(Account, AStackServesOneWait) {
  account.on_stack(kThread, loaded.stack("main;nap"));
  account.on_leave(kThread, ms(10), false);
  account.on_enter(kThread, ms(30));
  account.on_leave(kThread, ms(40), true);
  account.on_enter(kThread, ms(45));
  EXPECT_THAT(waits(), ElementsAre("10-30 main;nap", "40-45 [waiting, stack unknown]"));
  EXPECT_EQ(account.preempted_time(), ms(5));
}

TEST_F(Account, AThreadWithTwoSetsOfEventsWaitsOnce) {
  account.on_stack(kThread, loaded.stack("main;nap"));
  for (int i = 0; i < 2; ++i) account.on_leave(kThread, ms(10), false);
  for (int i = 0; i < 2; ++i) account.on_enter(kThread, ms(30));
  EXPECT_THAT(waits(), ElementsAre("10-30 main;nap"));
}

TEST_F(Account, ALongWaitIsBookedInParts) {
  read_at = ms(15);
  account.on_leave(kThread, ms(10), false);
  for (const uint64_t time : {500, 1200, 1900}) account.advance(ms(time));
  account.finish(ms(2000));
  EXPECT_THAT(waits(), ElementsAre("10-1200 main;seen", "1200-2000 main;seen"));
  EXPECT_EQ(requests, 0);
}

TEST_F(Account, AStackDoesNotOutliveALoss) {
  account.on_stack(kThread, loaded.stack("main;nap"));
  account.on_leave(kThread, ms(10), false);
  account.on_loss(ms(20));
  account.on_loss(ms(50));
  account.advance(ms(60));
  EXPECT_EQ(requests, 1);
  read_at = ms(70);
  account.on_enter(kThread, ms(90));
  EXPECT_THAT(waits(), ElementsAre("10-20 main;nap", "20-50 [waiting, stack unknown]", "50-90 main;seen"));
}

TEST_F(Account, AThreadWhoseExitWasLostStopsWaiting) {
  account.on_leave(kThread, ms(10), false);
  account.on_loss(ms(20));
  alive = false;
  account.advance(ms(5000));
  account.finish(ms(6000));
  EXPECT_THAT(waits(), ElementsAre("10-20 [waiting, stack unknown]"));
}

TEST_F(Account, AThreadThatWasFoundWaitedOnlyIfItThenEnters) {
  for (const int32_t tid : {1, 2, 3}) account.add({1, tid}, tid == 1 ? State::kBlocked : State::kRunnable, ms(10));
  account.on_sample({1, 1});
  account.on_enter({1, 2}, ms(12));
  account.finish(ms(5000));
  EXPECT_THAT(waits(), ElementsAre("10-12 [waiting, stack unknown]"));
}

TEST_F(Account, NoThreadWaitsAfterItsEnd) {
  account.on_exit(kThread, ms(10));
  account.on_leave(kThread, ms(11), false);
  account.add({10, 12}, State::kBlocked, ms(5));
  account.add({20, 21}, State::kBlocked, ms(5));
  account.on_exit({10, 12}, ms(6));
  account.on_exec(20);
  account.finish(ms(5000));
  EXPECT_THAT(waits(), IsEmpty());
}

}  // namespace
}  // namespace stipple::test
