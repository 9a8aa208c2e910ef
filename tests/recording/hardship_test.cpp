#include <fmt/core.h>

#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using Hardship = Recording;

TEST_F(Hardship, AKillAtAnyMomentSparesTheJobAndTheFile) {
  // A job that has started writes two lines. The pipe ends when the last job has.
  sandbox.output(R"(RANDOM=1
    for i in $(seq 100); do
      stipple record -q -e cpu-clock -o $i.stipple -- sh -c 'echo started; shares 0.02; echo ended' &
      sleep 0.0$((RANDOM % 6))$((RANDOM % 10)); kill -9 $! || true; wait $! || true
    done 2>/dev/null | cat > lines)");
  EXPECT_GT(std::stoi(sandbox.output("grep -c started lines")), 0);
  EXPECT_EQ(sandbox.output("grep -c ended lines"), sandbox.output("grep -c started lines"));
  EXPECT_EQ(sandbox.output("for f in *.stipple; do [[ ! -s $f ]] || stipple info $f >/dev/null || echo $f; done"), "");
}

TEST_F(Hardship, TooFewDescriptorsGiveAnErrorOrARecordingThatSaysWhatItLacks) {
  int recordings = 0;
  for (int limit = 5; limit < 24 + 4 * sysconf(_SC_NPROCESSORS_ONLN); ++limit) {
    const Outcome outcome = sandbox.run(
        fmt::format("rm -f profile.*; prlimit --nofile={} stipple record -q -e cpu-clock -- shares 0.05", limit));
    if (outcome.status != 0) {
      EXPECT_THAT(outcome.err, HasSubstr("any open files")) << limit;
      continue;
    }
    ++recordings;
    const auto profile = LoadedProfile::read(sandbox.path("profile.stipple"));
    const Quality& quality = profile.profile.quality;
    EXPECT_GT(count(profile, has("main")) + quality.total(Shortfall::kCut) + quality.total(Shortfall::kUnnamed), 0)
        << limit;
    if (quality[Counter::kUnnamedNoBinary] != 0) {
      EXPECT_THAT(quality.notes(), testing::Contains(HasSubstr("for want of descriptors"))) << limit;
    }
  }
  EXPECT_GT(recordings, 0);
}

TEST_F(Hardship, WhatIsReadAndWhatIsLostAddUpToWhatTheKernelProduced) {
  constexpr uint64_t kFaults = 20'000;
  constexpr uint64_t kOfStartAndEnd = 400;
  build(fmt::format(R"(
    #include <signal.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int main(void) {{
      volatile char* pages = mmap(0, {0} * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      madvise((char*)pages, {0} * 4096L, MADV_NOHUGEPAGE);
      kill(getppid(), SIGSTOP);
      for (long i = 0; i < {0}; ++i) pages[i * 4096] = 1;
      kill(getppid(), SIGCONT);
    }})",
                    kFaults));
  if (getpagesize() != 4096) GTEST_SKIP() << "it counts pages of 4 KiB";
  const auto profile = record("stipple record -e page-faults -c 1 -- ./app");
  const uint64_t lost = profile.profile.quality[Counter::kLostRingFull];
  EXPECT_GT(lost, 0);
  EXPECT_GE(lost + profile.sample_count(), kFaults);
  EXPECT_LE(lost + profile.sample_count(), kFaults + kOfStartAndEnd);
}

TEST_F(Hardship, ABufferWithRoomIsNotBlamedForLosses) {
  // Recent kernels leave out the firings that come due while they write a sample, and count them as lost.
  if (geteuid() != 0) GTEST_SKIP() << "only root gets a ring that holds all the samples";
  build(R"(int main(void) {
      volatile char used[60000];
      for (int i = 0; i < 300000; ++i) used[i % 60000] = 1;
    })");
  const auto profile = record("stipple record -e cpu-clock -c 12000 -- ./app");
  if (profile.sample_count() > 900) GTEST_SKIP() << "the job ran so slowly that its samples could fill a ring";
  EXPECT_GT(profile.sample_count(), 0);
  EXPECT_EQ(profile.profile.quality[Counter::kLostRingFull], 0);
}

TEST_F(Hardship, AFrameBelowTheStacksMappingGetsItsCallers) {
  build(R"(NOINLINE void leaf(void) {
      char unused[16384];
      __asm__ volatile("" : : "r"(unused));
      for (long i = 0; i < 2000000000; ++i) __asm__ volatile("");
    }
    NOINLINE void outer(void) { volatile char used[1 << 18]; used[0] = 1; leaf(); KEEP_FRAME(); }
    int main(void) { outer(); return 0; })",
        "gcc -O2 -fno-stack-clash-protection -fno-stack-protector");
  EXPECT_GT(percent(record("stipple record -e cpu-clock -- ./app"), has("outer;leaf")), 50);
}

TEST_F(Hardship, ABinaryWithoutABuildIdThatIsWrittenOverBeforeItIsReadStaysUnnamed) {
  const auto build_with = [&](const char* name) {
    build(fmt::format("NOINLINE void {0}(void) {{ BURN(0.1); }} int main(void) {{ {0}(); }}", name),
          "gcc -O2 -Wl,--build-id=none");
  };
  build_with("first");
  sandbox.output("mv app copy");
  build_with("other");
  const auto profile =
      record("stipple record -e cpu-clock:u -F 200 -- sh -c 'kill -STOP $PPID; ./copy; cp app copy; kill -CONT $PPID'");
  EXPECT_GT(profile.profile.quality[Counter::kUnnamedNoBinary], 0);
  EXPECT_EQ(count(profile, has("other")), 0);
}

TEST_F(Hardship, ABinaryThatIsTruncatedOrWrittenOverGivesNoWrongName) {
  build(R"(NOINLINE void first(void) { BURN(0.4); }
    NOINLINE void second(void) { BURN(0.1); }
    int main(int count, char** words) { (void)words; count > 1 ? second() : first(); return 0; })");
  for (const char* change : {": > copy", "truncate -s 5000 copy", "cat $(command -v awkward) > copy"}) {
    // The recorder has mapped the file by then, as it is too large to copy, and comes to second() only after the
    // change.
    const auto profile =
        record(fmt::format("cp app copy; truncate -s 2M copy; stipple record -e cpu-clock:u -F 200 -- sh -c "
                           "'./copy; sleep 0.5; kill -STOP $PPID; ./copy again; {}; kill -CONT $PPID'",
                           change));
    EXPECT_GT(count(profile, has("first")), 0) << change;
    EXPECT_GT(profile.profile.quality[Counter::kUnnamedNoBinary], 0) << change;
    EXPECT_EQ(count(profile, has("second")), 0) << change;
  }
}

}  // namespace
}  // namespace stipple::test
