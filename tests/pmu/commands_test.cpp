#include <gmock/gmock.h>
#include <sched.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/clock.h"
#include "capture/session.h"
#include "model/details.h"
#include "pmu/counts.h"
#include "record/known_workloads.h"
#include "support/machines.h"
#include "support/profiles.h"
#include "ui/counts_report.h"

namespace stipple::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(DryRun, PrintsTheAttributesForAnotherMachineAndRunsNothing) {
  const Sandbox sandbox;
  write_sysfs(sandbox, Model::kSapphireRapids, "copy/bus/event_source/devices");
  const std::string text = sandbox.output("stipple record --dry-run --sysfs copy --mem --ldlat 64 -- touch ran");
  EXPECT_THAT(text, AllOf(HasSubstr("mem-loads-aux on cpu, not sampled\n"),
                          ContainsRegex("mem-loads on cpu, in the group of mem-loads-aux\n  type +4\n  config +0x1cd\n"
                                        "  config1 +0x40\n  sample_freq +999\n  sample_type +[A-Z_|]*DATA_SRC"),
                          HasSubstr("loads of over 64 cycles")));
  EXPECT_EQ(sandbox.output("ls"), "copy\n");
  EXPECT_THAT(sandbox.output("stipple record --dry-run --sysfs copy -j any_call,u"),
              ContainsRegex("branch_sample_type +0x11\n"));
}

TEST(DryRun, ReadsATreeThatWasSavedWithOtherLineEnds) {
  const Sandbox sandbox;
  write_sysfs(sandbox, Model::kAlderLake);
  const std::string command = "stipple record --dry-run --sysfs sysfs --mem";
  const std::string clean = sandbox.output(command);
  EXPECT_EQ(sandbox.output("find sysfs -type f | xargs sed -i 's/$/\\r/'; " + command), clean);
}

TEST(DryRun, NamesWhatIsWrong) {
  const Sandbox sandbox;
  write_sysfs(sandbox, Model::kHaswell);
  sandbox.write("sysfs/cpu/format/odd", "config:9-3\n");
  for (const auto& [flags, status, text] : std::vector<std::tuple<std::string, int, std::string>>{
           {"--sysfs sysfs -- true", 2, "--sysfs needs --dry-run"},
           {"--dry-run --sysfs missing", 1, "missing holds no PMU"},
           {"--dry-run --sysfs sysfs -e cpu/odd/", 1, "its format 'config:9-3'"},
           {"--dry-run --sysfs sysfs -e cycels", 2, "did you mean cycles"},
           {"--dry-run --sysfs sysfs --ldlat 9", 2, "--ldlat needs --mem"},
           {"--dry-run --sysfs sysfs -j calls", 2, "no kind 'calls'"}}) {
    const Outcome outcome = sandbox.run("stipple record " + flags);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }
}

TEST(List, ShowsWhatAMachineHas) {
  const Sandbox sandbox;
  write_sysfs(sandbox, Model::kSapphireRapids, "server");
  write_sysfs(sandbox, Model::kZen3, "zen");
  write_sysfs(sandbox, Model::kNoPmu, "none");
  EXPECT_THAT(sandbox.output("stipple list --sysfs server"),
              AllOf(HasSubstr("cpu/mem-loads/"), ContainsRegex("power/energy-pkg/ .* in Joules"),
                    ContainsRegex("BR_MISP_RETIRED.ALL_BRANCHES +vendor"), Not(HasSubstr("energy-pkg.scale"))));
  const Json ibs = Json::parse(sandbox.output("stipple list --json --sysfs zen IBS"))["events"];
  ASSERT_EQ(ibs.size(), 2);
  EXPECT_EQ(ibs[1]["name"], "ibs_op//");
  const Outcome none = sandbox.run("stipple list --sysfs none");
  EXPECT_THAT(none.out, AllOf(HasSubstr("cpu-clock"), Not(HasSubstr("cycles"))));
  EXPECT_THAT(none.err, HasSubstr("no hardware counters"));
}

TEST(Counts, AreScaledUpForTheTimeWithoutACounter) {
  const std::vector<PlannedEvent> plan{{{"a"}}, {{"b"}}, {{"c"}}};
  const std::vector<Readings> cpus{{{100, 1000, 250}, {0, 1000, 0}, {7, 1000, 1000}},
                                   {{300, 1000, 750}, {0, 1000, 0}, {0, 1000, 0}}};
  const std::vector<Count> counts = add_up(plan, cpus, false);
  EXPECT_EQ(counts[0].value, 800);
  EXPECT_EQ(counts[0].running, 0.5);
  EXPECT_EQ(counts[1].value, std::nullopt);
  EXPECT_EQ(counts[2].value, 14);

  const Sandbox sandbox;
  Output output = Output::create(sandbox.path("table"));
  print_counts({"job", reported_events(plan), {{counts, 2'000'000'000}}}, output, 200);
  output.flush();
  EXPECT_THAT(sandbox.read("table"), AllOf(ContainsRegex("800 +a +50.0% +400 a second"),
                                           ContainsRegex("not counted +b +0.0%"), HasSubstr("estimates")));
}

TEST(Counts, OfAThreadThatMovesBetweenKindsOfCoreAreNotScaled) {
  FakeMachine hybrid(Model::kAlderLake);
  const Plan plan = plan_counting({{"cycles,cpu_atom/instructions/"}}, hybrid.site());
  const std::vector<Readings> thread{{{900, 1000, 600}, {300, 1000, 400}, {50, 1000, 400}}};
  const std::vector<Count> counts = add_up(plan.events, thread, true);
  EXPECT_EQ(counts[0].value, 1200);
  EXPECT_EQ(counts[0].running, 1);
  EXPECT_EQ(counts[1].value, 50);
}

TEST(Counts, HaveTheSampleStandardDeviation) {
  const auto spread = Spread::of(std::vector<double>{1, 3, 5});
  EXPECT_EQ(spread->mean, 3);
  EXPECT_EQ(spread->deviation, 2);
}

class Live : public testing::Test {
 protected:
  void SetUp() override {
    const KernelSupport support = KernelSupport::probe();
    if (support.refusal != 0) GTEST_SKIP() << support.explain_refusal();
  }

  // It touches each of 2,000 pages at 0x500000000000 once.
  void build_toucher() const {
    sandbox.write("touch.c", R"(
      #include <sys/mman.h>
      int main(void) {
        volatile char* pages = mmap((void*)0x500000000000, 2000 * 65536L, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        madvise((void*)pages, 2000 * 65536L, MADV_NOHUGEPAGE);
        for (long i = 0; i < 2000; i++) pages[i * 65536] = 1;
      })");
    sandbox.output("gcc -O1 -o touch touch.c");
  }

  Sandbox sandbox;
};

TEST_F(Live, StatCountsACommandWithItsChildrenOnEachRun) {
  build_toucher();
  const Json json =
      Json::parse(sandbox.output("stipple stat --json -r 3 -e '{faults,task-clock}' sh -c './touch; ./touch'"));
  EXPECT_EQ(json["runs"], 3);
  const Json& faults = json["events"][0];
  EXPECT_EQ(faults["name"], "page-faults");
  ASSERT_EQ(faults["counts"].size(), 3);
  for (const Json& count : faults["counts"]) EXPECT_NEAR(count.get<double>(), 4300, 300);
  EXPECT_EQ(faults["counted"], 1);
  EXPECT_GT(json["events"][1]["count"], 0);
}

TEST_F(Live, StatPassesOnTheStatusAndStopsRepeating) {
  const Outcome outcome = sandbox.run("stipple stat -r 5 -- sh -c 'exit 7'");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("task-clock"), HasSubstr("Stopped after 1 run of 5")));
  EXPECT_THAT(sandbox.run("stipple stat -- ./missing").err, HasSubstr("cannot run ./missing"));
  EXPECT_EQ(sandbox.run("stipple stat").status, 2);
  EXPECT_EQ(sandbox.run("stipple stat -d 0.05 sleep 100").status, 0);
}

TEST_F(Live, StatLeavesEveryRunTheSignalsThatItWouldHaveHad) {
  const std::string show = "grep -E 'Sig(Ign|Blk)' /proc/self/status";
  const std::string plain = sandbox.output(show);
  EXPECT_EQ(sandbox.output("stipple stat -r 2 -o counts -- " + show), plain + plain);
}

TEST_F(Live, StatFollowsARunningProcessToItsEnd) {
  // The process waits until stat has its counter open, and then uses 0.2 s of CPU time.
  const Json json = Json::parse(sandbox.output(R"(
    mkfifo gate; (read -r < gate; exec shares 0.2) &
    stipple stat --json -e task-clock -p $! > counts & stat=$!
    until ls -l /proc/$stat/fd | grep -q perf_event && grep -q '^State:.S' /proc/$stat/status; do sleep 0.05; done
    sleep 0.2; echo > gate; wait; cat counts)"));
  EXPECT_THAT(json["events"][0]["count"].get<double>(), AllOf(testing::Gt(0.15e9), testing::Lt(0.5e9)));
}

TEST_F(Live, TheVerdictNamesTheSource) {
  const Outcome outcome = sandbox.run("stipple record -- true && stipple report");
  EXPECT_THAT(outcome.err, HasSubstr("Sampled with "));
  EXPECT_THAT(outcome.out + outcome.err, ContainsRegex("Sampled with .*Sampled with "));
}

TEST_F(Live, RecordsEachEventOfAGroup) {
  const Json events = Json::parse(sandbox.output(
      "stipple record -q -e '{cpu-clock,faults/period=10,name=tenth/}' -- shares 0.1 && stipple info --json"))
      ["events"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_GT(events[0]["samples"], 50);
  EXPECT_EQ(events[1]["name"], "tenth");
  EXPECT_GT(events[1]["samples"], 0);
  EXPECT_EQ(events[1]["period"], 10 * events[1]["samples"].get<int>());
}

// Software events stand in for those of two kinds of core, of which this thread stays on the first.
TEST_F(Live, OpensEachPartOfAHybridEventOnItsOwnCpusAndBehindItsLeader) {
  const int cpu = sched_getcpu();
  const Machine machine = Machine::local();
  const KernelSupport support = KernelSupport::probe();
  PlannedEvent here = plan_sampling({{"task-clock"}}, support.site(machine, false)).events.front();
  PlannedEvent elsewhere = here;
  here.cpus = std::to_string(cpu);
  here.joins_group = true;
  elsewhere.cpus = std::to_string(cpu ^ 1);
  Session session({{.attribute = dummy_attribute(), .cpus = here.cpus, .auxiliary = true}, here, elsewhere}, support);
  std::thread([&] {
    cpu_set_t only{};
    CPU_SET(cpu, &only);
    ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
    ASSERT_TRUE(session.open({.tid = gettid()}));
    session.start();
    work_three_to_one(20 * kMillisecond);
  }).join();
  EXPECT_THAT(session.read_totals().counts, testing::ElementsAre(0, testing::Gt(15 * kMillisecond), 0));
}

TEST_F(Live, PageFaultsCarryTheirAddresses) {
  build_toucher();
  sandbox.output("stipple record -q --mem -e page-faults -- ./touch");
  std::set<uint64_t> touched;
  Details details;
  const LoadedProfile profile = LoadedProfile::read(sandbox.path("profile.stipple"));
  for (const Sample& sample : profile.samples) {
    details.decode(sample.payload);
    const uint64_t offset = details.data_address.value_or(0) - 0x500000000000;
    if (offset >= 2000 * 65536) continue;
    EXPECT_EQ(offset % 65536, 0);
    EXPECT_THAT(profile.text_of(sample.stack), testing::EndsWith(";main"));
    touched.insert(offset);
  }
  // A loaded machine may lose some, and then says so.
  EXPECT_GE(touched.size() + profile.profile.quality.total(Shortfall::kLost), 2000);
  EXPECT_GT(touched.size(), 100);
  EXPECT_THAT(sandbox.output("stipple mem --by function"), HasSubstr("main"));
}

TEST_F(Live, TheSelfTestPasses) {
  const Outcome outcome = sandbox.run("stipple doctor --selftest");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("ok +timer: [0-9]+ samples; shares of"),
                                 ContainsRegex("ok +page-fault addresses"), ContainsRegex("(ok|skip) +cycles")));
}

}  // namespace
}  // namespace stipple::test
