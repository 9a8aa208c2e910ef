// The agent's decisions, without a kernel: the rate, what to delete, where to listen.
#include <gmock/gmock.h>

#include "agent/made.h"
#include "base/error.h"
#include "cli/agent/budget.h"
#include "cli/agent/endpoint.h"
#include "cli/agent/store.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using agent::Budget;

// An agent with a budget of 1%, whose files cost a fixed time and a time for each hertz and second.
struct Simulation {
  // Runs one file of up to a minute, and returns the share of a CPU that it took.
  double run_file(uint64_t fixed_cost, uint64_t sample_cost) {
    const Budget::Reading start = clocks;
    budget.begin_file(clocks);
    clocks.cpu_time += fixed_cost;
    do {
      clocks.time += kSecond / 2;
      clocks.cpu_time += budget.rate() * sample_cost / 2;
    } while (!budget.is_overdrawn(clocks) && clocks.time < start.time + 60 * kSecond);
    budget.end_file(clocks);
    length = clocks.time - start.time;
    return to_seconds(clocks.cpu_time - start.cpu_time) / to_seconds(length);
  }

  Budget budget{0.01, 999};
  Budget::Reading clocks;
  uint64_t length = 0;
};

TEST(Budget, FallsWithinSecondsAndRecovers) {
  Simulation agent;
  agent.run_file(100 * kMillisecond, 100'000);
  EXPECT_EQ(agent.length, 2 * kSecond);
  for (int file = 0; file < 10; ++file) {
    EXPECT_THAT(agent.run_file(100 * kMillisecond, 100'000), testing::DoubleNear(0.0085, 0.0015));
    EXPECT_EQ(agent.length, 60 * kSecond);
  }
  for (int file = 0; file < 4; ++file) EXPECT_LT(agent.run_file(100 * kMillisecond, 1000), 0.01);
  EXPECT_EQ(agent.budget.rate(), 999);
}

TEST(Budget, SaysWhenNoRateIsLowEnough) {
  Simulation agent;
  for (int file = 0; file < 12; ++file) {
    agent.run_file(2 * kSecond, 1000);
    EXPECT_EQ(agent.length, 60 * kSecond);
  }
  EXPECT_EQ(agent.budget.rate(), 1);
  EXPECT_TRUE(agent.budget.is_out_of_reach());
}

TEST(Store, DeletesItsOwnOldestFilesAndNoOthers) {
  const Sandbox box;
  const agent::Store store(box.path(), {.bytes = 8000, .age = 3600 * kSecond});
  box.output(
      R"(truncate -s 2500 20231114T22132{0,1,2,3}.000Z.stipple mine.stipple notes; touch -d '2 hours ago' mine.*)");
  const std::string open_file = store.path_for(kFirstDate + 3 * kSecond);
  store.prune(open_file);
  EXPECT_EQ(box.output("ls | cut -c10-15 | xargs; touch -d '2 hours ago' *"), "221321 221322 221323 ple\n");
  store.prune(open_file);
  EXPECT_EQ(box.output("ls"), "20231114T221323.000Z.stipple\nmine.stipple\nnotes\n");
}

TEST(Store, FilesFromBeforeTheClockWasSetBackGoFirst) {
  const Sandbox box;
  const agent::Store store(box.path(), {.bytes = 8000, .age = 3600 * kSecond});
  box.output("truncate -s 2500 {2023,2999}1114T22132{0,1}.000Z.stipple; rm 2023*1.000Z*");
  store.prune("");
  EXPECT_EQ(box.output("ls"), "20231114T221320.000Z.stipple\n29991114T221321.000Z.stipple\n");
}

TEST(ListenAddress, IsLoopbackUnlessToldOtherwise) {
  for (const auto& [text, host] :
       {std::pair{"6060", "127.0.0.1"}, {":6060", "127.0.0.1"}, {"0.0.0.0:6060", "0.0.0.0"}, {"[::1]:6060", "::1"}}) {
    EXPECT_EQ(agent::ListenAddress::parse(text).host, host);
    EXPECT_EQ(agent::ListenAddress::parse(text).port, 6060);
  }
  for (const char* text : {"", "70000", "localhost:6060", "127.0.0.1", "[]:1"}) {
    EXPECT_THROW(agent::ListenAddress::parse(text), UsageError) << text;
  }
}

}  // namespace
}  // namespace stipple::test
