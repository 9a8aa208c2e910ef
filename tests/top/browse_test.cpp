#include <csignal>

#include "support/profiles.h"
#include "terminal.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Browsing : public Terminal {
 protected:
  void SetUp() override {
    sandbox.write("stacks", "main;parse;zap 50\nmain;draw;zap 10\nmain;parse 25\nstart;blend 15\n");
  }
};

TEST_F(Browsing, SortsAndFilters) {
  start("stipple report -i stacks");
  ASSERT_TRUE(shows("Sorted by self . 100 samples\n.*60.00% +60.00% +60 +zap\n25.00% +75.00% +25 +parse\n.*blend"));
  press("s");
  ASSERT_TRUE(shows("Sorted by total.* main\n.* parse\n.* zap\n"));
  press("s");
  ASSERT_TRUE(shows("Sorted by name.* blend\n.* draw\n.* main\n"));
  press("/ P A q BSpace R Enter");
  ASSERT_TRUE(becomes(AllOf(HasSubstr("matching 'PAR'"), HasSubstr("25.00%  75.00%"), Not(HasSubstr("zap")))));
  press("/ x");
  ASSERT_TRUE(shows("No row matches"));
  press("Escape");
  ASSERT_TRUE(shows("zap"));
  press("q");
  ASSERT_TRUE(becomes(AllOf(HasSubstr("status 0"), Not(HasSubstr("zap")))));
}

TEST_F(Browsing, OpensCallersCalleesAndGoesBack) {
  start("stipple report -i stacks");
  ASSERT_TRUE(shows("zap"));
  press("Enter");
  ASSERT_TRUE(shows("Callers of zap.*50.00% +- +parse\n50.00% +- +main\n10.00% +- +draw\n"));
  press("Down d");
  ASSERT_TRUE(shows("Callees of parse.*75.00% +25.00% +parse\n50.00% +50.00% +zap\n"));
  press("Left");
  ASSERT_TRUE(shows("Callers of zap.*2/5  parse"));
  press("Left a");
  ASSERT_TRUE(shows("Code of zap.*no instruction addresses"));
  press("t");
  ASSERT_TRUE(shows("Top-down tree.*85.00% +- +main\n"));
  press("v");
  ASSERT_TRUE(shows("Verdict: "));
  press("?");
  ASSERT_TRUE(shows("Keys.*Quit"));
}

TEST_F(Browsing, EveryPageFitsOneColumn) {
  start("COLUMNS=1 stipple report -i stacks");
  ASSERT_TRUE(shows("^\\.\n\\.\n"));
  press("c d a t v ? q");
  ASSERT_TRUE(shows("status 0"));
}

TEST_F(Browsing, GivesTheTerminalBackBeforeItDiesOfASignal) {
  start(R"sh(ulimit -c 0; before=$(stty -g)
             for i in 1 2 3 4; do
               bash -c 'echo $$ >pid; exec stipple report -i stacks'; all+=" $?"; [ $(stty -g) = $before ] || all+=raw
               echo "so far$all."; read
             done)sh");
  std::string statuses = "so far";
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    ASSERT_TRUE(shows("zap"));
    sandbox.output(fmt::format("kill -{} $(cat pid)", signal));
    statuses += fmt::format(" {}", 128 + signal);
    ASSERT_TRUE(becomes(AllOf(HasSubstr(statuses + "."), Not(HasSubstr("zap")))));
    press("Enter");
  }
}

TEST_F(Browsing, GroupsAndOpensAGroupsFunctions) {
  LoadedProfile made;
  made.add_samples("main;zap", 85);
  made.add_samples("main;libz.so!blend", 15);
  const ThreadId helper = made.profile.intern(Thread{200, 201, "helper", "other", "/web"});
  for (Sample& sample : std::span(made.samples).last(10)) sample.thread = helper;
  made.write("stipple", sandbox.path("profile.stipple"));
  start("stipple report -i");
  ASSERT_TRUE(shows("zap"));
  press("b");
  ASSERT_TRUE(shows("Module\n85.00%.* app\n15.00%.* libz.so\n"));
  press("End Enter b b");
  ASSERT_TRUE(shows("15 samples.* in [^\n]*libz.so\n.*66.67%.* 200 +other\n33.33%.* 100 +app\n"));
  press("Left b b b End Enter");
  ASSERT_TRUE(shows("10 samples.* in cgroup /web\n.*100.00% +100.00%.* blend\n"));
}

TEST_F(Browsing, StartsWhereTheFlagsSayAlsoOnAPipe) {
  start("cat stacks | stipple report -i --callees main --ignore draw -");
  ASSERT_TRUE(shows("filtered.*Callees of main . 90 samples"));
  EXPECT_THAT(screen(), Not(HasSubstr("draw")));
}

TEST_F(Browsing, ScrollsAndFollowsTheTerminalsSize) {
  sandbox.output("for i in $(seq 100); do echo \"f${i}_$(printf 'x%.0s' $(seq 80))_end $i\"; done >many");
  start("stipple report -i many");
  ASSERT_TRUE(shows("f100_x+\\.\\.\\.\n"));
  press("NPage NPage");
  ASSERT_TRUE(shows("39/100  f62_"));
  tmux("resize-window -x 3 -y 2");
  press("End");
  tmux("resize-window -x 160 -y 50");
  ASSERT_TRUE(shows(" 45 +f45_x+_end\n.*100/100  f1_"));
}

TEST_F(Browsing, KeepsNamesAsTextAndRespectsNoColor) {
  sandbox.write("odd", "app;first 9\napp;größe\x1b[2J%s 5\n");
  start("stipple report -i odd; NO_COLOR=1 stipple report -i --total odd");
  ASSERT_TRUE(becomes(HasSubstr("größe\\x1b[2J%s")));
  EXPECT_THAT(screen("-e"), HasSubstr("[31m"));
  press("q");
  ASSERT_TRUE(shows("Sorted by total.*größe"));
  EXPECT_THAT(screen("-e"), Not(HasSubstr("[31m")));
}

TEST_F(Browsing, SaysWhyItCannotDraw) {
  const Outcome outcome = sandbox.run("setsid -w stipple report -i stacks");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("there is no terminal"));
  EXPECT_EQ(sandbox.run("stipple report -i --json stacks").status, 2);
  start("TERM=dumb stipple report -i stacks; TERM=unheard-of stipple report -i stacks");
  ASSERT_TRUE(shows("type 'dumb'.*type 'unheard-of'.*status 1"));
}

}  // namespace
}  // namespace stipple::test
