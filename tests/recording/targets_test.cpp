#include <fmt/core.h>

#include <set>

#include "base/file.h"
#include "capture/cgroup.h"
#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using Targets = Recording;

constexpr std::string_view kTwoThreads = R"(
  #include <pthread.h>
  #include <stdio.h>
  #include <unistd.h>
  NOINLINE void in_main(void) { BURN(60); }
  NOINLINE void in_worker(void) { BURN(60); }
  void* worker(void* unused) { printf("%d\n", gettid()); fclose(stdout); in_worker(); KEEP_FRAME(); return unused; }
  int main(void) { pthread_t thread; pthread_create(&thread, 0, worker, 0); in_main(); KEEP_FRAME(); })";
constexpr std::string_view kStartApp =
    "mkfifo ready; ./app > ready & pid=$!; trap 'kill $pid' EXIT; read tid < ready\n";

bool ordinary_users_may_record() { return std::stoi(read_file("/proc/sys/kernel/perf_event_paranoid").value()) <= 2; }

TEST_F(Targets, ARunningProcessWithAllItsThreads) {
  build(kTwoThreads);
  const auto profile = record(std::string(kStartApp) + "stipple record -p $pid -d 1; kill -0 $pid");
  EXPECT_TRUE(always_under(profile, "main", "in_main"));
  EXPECT_TRUE(always_under(profile, "worker", "in_worker"));
}

TEST_F(Targets, OneRunningThread) {
  build(kTwoThreads);
  const auto profile = record(std::string(kStartApp) + "stipple record -t $tid -- sleep 1");
  EXPECT_TRUE(always_under(profile, "worker", "in_worker"));
  EXPECT_EQ(count(profile, has("in_main")), 0);
}

TEST_F(Targets, ThreadsThatAppearWhileAttachingAreSampledOnce) {
  // Each thread starts the next and works for 10 ms, so a thread that is missed takes all later ones with it.
  build(R"(
    #include <pthread.h>
    #include <stdio.h>
    #include <unistd.h>
    NOINLINE void work(void) { BURN(0.01); }
    void* relay(void* unused) { work(); pthread_t next; pthread_create(&next, 0, relay, 0); pthread_detach(next); return 0; }
    int main(void) { puts("0"); fclose(stdout); relay(0); pause(); })");
  const auto profile = record(std::string(kStartApp) + "stipple record -e cpu-clock -p $pid -d 1");
  std::map<ThreadId, int> samples;
  for (const Sample& sample : profile.samples) ++samples[sample.thread];
  EXPECT_GE(samples.size(), 5);
  const auto doubled = std::ranges::count_if(samples, [](const auto& thread) { return thread.second > 17; });
  EXPECT_LE(doubled, samples.size() / 4);
}

TEST_F(Targets, TheRecordingEndsWithTheProcess) {
  const auto profile = record(R"(
    (for i in $(seq 3000); do [ -e profile.stipple ] && exec shares 0.2; sleep 0.02; done) &
    timeout 60 stipple record -p $!)");
  EXPECT_GT(count(profile, has("main")), 50);
}

TEST_F(Targets, ACgroupAndNothingElse) {
  if (!may_make_cgroups()) GTEST_SKIP() << "it needs root and a cgroup hierarchy with perf events";
  const auto profile = record(fmt::format(R"(
    group=$(mktemp -d {}/test-XXXXXX); deep 10 60 & outside=$!
    shares 60 & inside=$!; trap 'kill $inside $outside; wait; rmdir $group' EXIT
    echo $inside > $group/cgroup.procs; stipple record -G $group -d 0.7)",
                                          CgroupHierarchy::find()->own_directory));
  EXPECT_TRUE(always_under(profile, "main", "half"));
  EXPECT_EQ(count(profile, has("descend")), 0);
}

TEST_F(Targets, ShortProcessesAreSampledInProportion) {
  if (!may_make_cgroups()) GTEST_SKIP() << "it needs root and a cgroup hierarchy with perf events";
  const auto profile = record("stipple record -e cpu-clock -- sh -c 'for i in $(seq 600); do /bin/true; done'");
  const Quality& quality = profile.profile.quality;
  EXPECT_LT(quality.total(Shortfall::kMissed), quality[Counter::kJobCpuTime] / 5);
  EXPECT_EQ(
      sandbox.output("stipple report --json --by thread | jq '[.events[0].rows[] | select(.thread == \"true\")] | "
                     "length > 30'"),
      "true\n");
}

TEST_F(Targets, WithoutACgroupTheVerdictTellsOfShortProcesses) {
  // At this rate each is shorter than a period, even on a slow machine.
  const auto profile =
      record("stipple record -e cpu-clock -F 199 --no-cgroup -- sh -c 'for i in $(seq 300); do /bin/true; done'");
  const Quality& quality = profile.profile.quality;
  EXPECT_GT(quality.total(Shortfall::kMissed), quality[Counter::kJobCpuTime] / 5);
}

TEST_F(Targets, TheJobsCgroupIsBelowOursAndIsRemovedAlsoUnderASurvivor) {
  if (!may_make_cgroups()) GTEST_SKIP() << "it needs root and a cgroup hierarchy with perf events";
  const std::string own = sandbox.output("cat /proc/self/cgroup");
  const std::string job =
      sandbox.output("stipple record -- sh -c 'cat /proc/self/cgroup; sleep 60 >&- 2>&- & echo $! > pid'");
  EXPECT_EQ(sandbox.output("cat /proc/$(cat pid)/cgroup; kill $(cat pid)"), own);

  const size_t name = job.find("stipple-job-");
  ASSERT_NE(name, job.npos);
  const size_t length = job.find('\n', name) - name;
  EXPECT_NE(access((CgroupHierarchy::find()->own_directory + "/" + job.substr(name, length)).c_str(), F_OK), 0);
  // Every controller, and so every limit, is still that of our own cgroup or of one below it.
  const std::string without = std::string(job).erase(name, length);
  EXPECT_TRUE(without == own || std::string(without).erase(name - 1, 1) == own) << job;
}

TEST_F(Targets, ARecordingInsideAnotherLeavesBothWhole) {
  const auto outer = record("timeout -s KILL 60 stipple record -- stipple record -o inner.stipple -- shares 0.4");
  EXPECT_TRUE(always_under(outer, "main", "half"));
  EXPECT_TRUE(always_under(LoadedProfile::read(sandbox.path("inner.stipple")), "main", "half"));
}

TEST_F(Targets, RecordersThatStartTogetherEachGetACgroup) {
  if (!may_make_cgroups()) GTEST_SKIP() << "it needs root and a cgroup hierarchy with perf events";
  EXPECT_EQ(sandbox.output(R"(for i in $(seq 24); do stipple record -q -o $i.stipple -- cat /proc/self/cgroup > $i.txt &
      done; wait; grep -ho 'stipple-job-[^/]*$' *.txt | sort -u | wc -l)"),
            "24\n");
}

TEST_F(Targets, AnOrdinaryUserWithLittleLockedMemoryGetsWholeStacks) {
  if (!ordinary_users_may_record()) GTEST_SKIP() << "kernel.perf_event_paranoid is above 2";
  const auto profile = record("ulimit -l 64; " + as_ordinary_user() + " ./stipple record -- ./shares 0.4");
  EXPECT_TRUE(always_under(profile, "main", "half"));
  EXPECT_EQ(profile.profile.quality[Counter::kStackWindow], 65528);
}

TEST_F(Targets, AnOrdinaryUserIsToldOfTheKernelsTimeAndOfRefusals) {
  if (read_file("/proc/sys/kernel/perf_event_paranoid") != "2\n") GTEST_SKIP() << "perf_event_paranoid is not 2";
  const std::string user = as_ordinary_user();
  const Outcome kernel =
      sandbox.run(user + " ./stipple record -e cpu-clock -- dd if=/dev/urandom of=/dev/null bs=1M count=100");
  EXPECT_THAT(kernel.err, HasSubstr("this user may not sample the kernel"));
  EXPECT_THAT(kernel.err, HasSubstr("Verdict: poor"));
  const Outcome only_kernel = sandbox.run(user + " ./stipple record --all-kernel -- true");
  EXPECT_EQ(only_kernel.status, 1);
  EXPECT_THAT(only_kernel.err, HasSubstr("perf_event_paranoid"));
  EXPECT_THAT(sandbox.output(user + " ./stipple doctor"), HasSubstr("sudo sysctl kernel.perf_event_paranoid=1"));
  if (user.empty()) return;
  const Outcome foreign = sandbox.run("sleep 60 & trap \"kill $!\" EXIT; " + user + " ./stipple record -d 1 -p $!");
  EXPECT_EQ(foreign.status, 1);
  EXPECT_THAT(foreign.err, HasSubstr("permission"));
}

TEST_F(Targets, RateAndPeriodSetWhatASampleStandsFor) {
  for (const auto& [flags, period] : {std::pair("-F 250", 4'000'000), std::pair("-c 500000", 500'000)}) {
    const auto profile = record(fmt::format("stipple record -e cpu-clock {} -- shares 0.5", flags));
    EXPECT_NEAR(static_cast<double>(profile.sample_count()) * period, 0.5e9, 0.17e9) << flags;
    EXPECT_EQ(profile.samples.front().period, period);
  }
}

TEST_F(Targets, OneModeOnly) {
  if (!may_sample_kernel()) GTEST_SKIP() << "this user may not sample the kernel";
  EXPECT_EQ(
      record("stipple record -e cpu-clock --all-user -- awkward 0.02").by_leaf_module().count("[kernel.kallsyms]"), 0);
  const auto kernel = record("stipple record -e cpu-clock --all-kernel -- awkward 0.04");
  EXPECT_GT(kernel.sample_count(), 10);
  EXPECT_EQ(kernel.by_leaf_module().count("awkward"), 0);
}

TEST_F(Targets, TimersForSingleModesCoverTheJobTogether) {
  if (!may_sample_kernel()) GTEST_SKIP() << "this user may not sample the kernel";
  for (const char* events : {"cpu-clock:k,cpu-clock:u", "cpu-clock:k,task-clock"}) {
    const Quality quality = record(fmt::format("stipple record -e {} -- shares 0.3", events)).profile.quality;
    EXPECT_EQ(quality[Counter::kMissedExcluded], 0) << events;
    EXPECT_LT(quality.total(Shortfall::kMissed), quality[Counter::kJobCpuTime] / 2) << events;
  }
}

TEST_F(Targets, SamplesAreInTimeOrderWithTheirThreadAndCpu) {
  const auto profile = record("stipple record -- sh -c 'shares 0.2 & shares 0.2; wait'");
  std::set<int32_t> processes;
  uint64_t late = 0;
  for (size_t i = 1; i < profile.samples.size(); ++i) {
    late += profile.samples[i].time < profile.samples[i - 1].time ? 1 : 0;
    EXPECT_LT(profile.samples[i].cpu, sysconf(_SC_NPROCESSORS_CONF));
    processes.insert(profile.profile[profile.samples[i].thread].pid);
  }
  // A sample that is being written while the rings are drained may be overtaken.
  EXPECT_LE(late, 2);
  EXPECT_GE(processes.size(), 2);
}

}  // namespace
}  // namespace stipple::test
