#include "base/text.h"
#include "capture/perf_event.h"
#include "cli/top/live_samples.h"
#include "support/profiles.h"
#include "terminal.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Top : public Terminal {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
    sandbox.write("app.c", R"(#include <stdio.h>
#include <unistd.h>
#include "burn.h"
NOINLINE void early(void) { BURN(0.01); /* The hot line. */ }
NOINLINE void later(void) { BURN(0.01); }
int main(void) {
  fprintf(fopen("pid", "w"), "%d", getpid());
  fflush(NULL);
  for (int i = 0; i < 6000; i++) {
    access("switch", F_OK) ? early() : later();
    fputs("chatter\n", stderr);
    usleep(20000);
  }
})");
    sandbox.output("gcc -O2 -g -I $SOURCE/examples/workloads app.c -o app");
  }

  bool app_runs() const { return sandbox.run("grep -q '^State:.[RSD]' /proc/$(cat pid)/status").status == 0; }
};

TEST_F(Top, ShowsACommandWithCallersAndCodeAndEndsItOnQuitting) {
  start("stipple top --interval 0.2 -- ./app");
  ASSERT_TRUE(shows("Live, last 10 s.*Function\n[^\n]* early\n"));
  EXPECT_THAT(screen(), Not(HasSubstr("chatter")));
  press("/ e a r l y Enter g Enter");
  ASSERT_TRUE(shows("Callers of early.*app +main\n"));
  press("a");
  ASSERT_TRUE(shows("Code of early.*% .*app.c:4 +NOINLINE void early"));
  press("End");
  ASSERT_TRUE(shows(" ret"));
  press("q");
  ASSERT_TRUE(shows("status 0"));
  EXPECT_FALSE(app_runs());
}

TEST_F(Top, ForgetsOldSamplesPausesAndSavesThemAll) {
  start("./app 2>/dev/null & stipple top --interval 0.1 --window 1 -p $!");
  ASSERT_TRUE(shows("Function\n[^\n]* early\n"));
  press("Space");
  ASSERT_TRUE(shows("^Paused"));
  const std::string paused = screen();
  sandbox.output("touch switch; sleep 1");
  EXPECT_EQ(screen(), paused);
  press("Space");
  ASSERT_TRUE(becomes(AllOf(HasSubstr("Live"), HasSubstr("later"), Not(HasSubstr("early")))));
  press("r");
  ASSERT_TRUE(becomes(AllOf(HasSubstr("Live, all"), HasSubstr("later"), HasSubstr("early"))));

  press("w C-u no/such Enter");
  ASSERT_TRUE(shows("cannot write no/such"));
  press("w Enter");
  ASSERT_TRUE(shows("Wrote [0-9,]+ samples to profile.stipple"));
  const LoadedProfile saved = LoadedProfile::read(sandbox.path("profile.stipple"));
  EXPECT_THAT(screen(), HasSubstr(count_of(saved.sample_count(), "sample") + " to"));
  EXPECT_THAT(::testing::PrintToString(saved.by_stack()), AllOf(HasSubstr("main;early"), HasSubstr("main;later")));
  EXPECT_EQ(saved.profile.quality[Counter::kDamagedParts], 0U);
  press("C-c");
  ASSERT_TRUE(shows("status 0"));
  EXPECT_TRUE(app_runs());
}

TEST_F(Top, StaysWhenTheCommandEndsAndPassesOnItsStatus) {
  start("stipple top --runtimes node -e cpu-clock,page-faults -- sh -c 'shares 0.5; echo $NODE_OPTIONS; exit 7' >log");
  ASSERT_TRUE(shows("Ended with status 7, all.*of cpu-clock.* half\n.* third\n.* fifth\n"));
  press("e");
  ASSERT_TRUE(shows("of page-faults"));
  press("q");
  ASSERT_TRUE(shows("status 7\n"));
  EXPECT_THAT(sandbox.read("log"), HasSubstr("--perf"));
}

TEST_F(Top, FollowsTheTerminalsSizeAndEndsWithIt) {
  start("trap '' HUP; stipple top -- ./app; touch ended; exit");
  ASSERT_TRUE(shows("early"));
  tmux("resize-window -x 60 -y 40");
  ASSERT_TRUE(shows("^([^\n]*\n){39}\\? keys[^\n]*\\.\\.\\.\n$"));
  tmux("kill-server");
  sandbox.output("for i in $(seq 600); do [ -e ended ] && exit; sleep 0.1; done; exit 1");
  EXPECT_FALSE(app_runs());
}

TEST_F(Top, GivesTheTerminalBackOnAFailureAndOnASignal) {
  start(R"(before=$(stty -g); stipple top -- ./absent; echo first $?
           bash -c 'echo $$ >top; exec stipple top -d 0.3 -- ./app'; [ $(stty -g) = $before ])");
  ASSERT_TRUE(shows("Ended, all"));
  EXPECT_FALSE(app_runs());
  sandbox.output("kill $(cat top)");
  ASSERT_TRUE(shows("cannot run ./absent.*first 1.*status 0"));
}

TEST_F(Top, KeepsTheCommandsStatusAndGivesTheTerminalBackHoweverItIsLeft) {
  start(R"sh(trap : QUIT; before=$(stty -g)
             for i in 3 4 5; do
               stipple top -- sh -c "echo \$PPID >top; exit $i"; all+=" $?"; [ $(stty -g) = $before ] || all+=raw
             done; echo "all$all.")sh");
  ASSERT_TRUE(shows("Ended with status 3"));
  press("C-c");
  ASSERT_TRUE(shows("Ended with status 4"));
  press("'C-\\'");
  ASSERT_TRUE(shows("Ended with status 5"));
  sandbox.output("kill -HUP $(cat top)");
  ASSERT_TRUE(shows("all 3 4 5\\."));
}

TEST_F(Top, BrowsesAnArchiveWithItsInlinedFunctions) {
  sandbox.write("tiny.c", R"(#include "burn.h"
static inline __attribute__((always_inline)) void folded(void) { BURN(0.2); }
int main(void) { folded(); })");
  sandbox.output(R"(gcc -O2 -g -I $SOURCE/examples/workloads tiny.c -o tiny; stipple record -q ./tiny
                    stipple archive -o archived profile.stipple; rm tiny tiny.c)");
  start("stipple report -i archived");
  ASSERT_TRUE(shows("Function\n[^\n]* folded \\(inlined\\)\n"));
  press("a");
  ASSERT_TRUE(shows("Code of folded.*main in tiny.*tiny.c:2 +static inline"));
}

TEST_F(Top, IsWhatPmcstatOpens) {
  start("stipple pmcstat -T -w 0.2 -P cpu-clock ./app");
  ASSERT_TRUE(shows("Live.*of cpu-clock.* early\n"));
}

TEST(LiveSamples, KeepsOldSamplesOnlyAsSumsAndSaysSoInTheFile) {
  LoadedProfile source;
  source.add_samples("main;work");
  top::LiveSamples samples(source.profile, 1, false);
  for (const int count : {700'000, 400'000}) {
    for (int i = 0; i < count; ++i) samples.add(source.samples.front());
    samples.hand_over();
  }
  samples.receive();
  EXPECT_EQ(samples.snapshot(false).rows.at(0).at(0).weight.samples, 1'100'000U);
  const Sandbox sandbox;
  EXPECT_THAT(samples.save(sandbox.path("saved")), HasSubstr("the last 400,000 samples"));
  EXPECT_THAT(sandbox.output("stipple info saved"), HasSubstr("the last 400,000 of 1,100,000 samples"));
  EXPECT_THAT(samples.profile().quality.notes(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace stipple::test
