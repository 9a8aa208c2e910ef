#include <fmt/core.h>
#include <sched.h>

#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using TheCommand = Recording;

constexpr const char* kSamples = "$(stipple info --json 2>/dev/null | jq '.samples')";

TEST_F(TheCommand, KeepsItsStreamsArgumentsAndStatus) {
  const Outcome outcome =
      sandbox.run("echo in | stipple record -q sh -c 'cat; echo \"$@\" >&2; exit 7' - -o '' --help");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_EQ(outcome.err, "-o  --help\n");
  EXPECT_EQ(sandbox.run("stipple record -- sh -c 'kill -SEGV $$'").status, 128 + 11);
}

TEST_F(TheCommand, InheritsNothingOfTheRecorders) {
  const std::string state =
      "sh -c 'ls /proc/self/fd; grep ^Sig[BI] /proc/self/status; cat /proc/self/limits; chrt -p $$ | cut -d: -f2; "
      "nice'";
  EXPECT_EQ(sandbox.output("stipple record -q -- " + state), sandbox.output(state));
}

TEST_F(TheCommand, GetsTheSignalThatEndsTheRecording) {
  const Outcome outcome = sandbox.run(R"(
    stipple record -- sh -c 'trap "exit 9" TERM; touch ready; while :; do :; done' & await 'test -f ready'
    kill $!; wait $!)");
  EXPECT_EQ(outcome.status, 9);
  EXPECT_EQ(LoadedProfile::read(sandbox.path("profile.stipple")).profile.quality[Counter::kDamagedParts], 0);
}

TEST_F(TheCommand, EndsWhenTheDurationIsUp) {
  const auto profile = record("timeout 30 stipple record -d 0.3s --call-graph dwarf -- shares 100");
  EXPECT_GT(profile.sample_count(), 0);
  EXPECT_LT(profile.sample_count(), 2000);
}

TEST_F(TheCommand, ATerminalShowsAStatusLineAndCtrlCFinishesTheFile) {
  if (!sandbox.has_program("tmux")) GTEST_SKIP() << "tmux is not installed";
  const std::string screen = sandbox.output(R"(
    t() { tmux -S socket -f /dev/null "$@"; }; trap 't kill-server' EXIT
    t new -d -x 100 -y 40 "trap : INT; stipple record -- sh -c 'test -t 0 && exec shares 100'; echo status \$?; sleep 60"
    await 't capture-pane -p | grep -q "stipple [0-9]* s, [0-9,]* sample"'
    t send-keys C-c; await 't capture-pane -p | grep -q ^status'; t capture-pane -p)");
  EXPECT_THAT(screen, HasSubstr("Verdict"));
  EXPECT_THAT(screen, HasSubstr("status 130"));
  EXPECT_THAT(screen, Not(HasSubstr("[stipple")));
  EXPECT_EQ(LoadedProfile::read(sandbox.path("profile.stipple")).profile.quality[Counter::kDamagedParts], 0);
}

TEST_F(TheCommand, SurvivesAKilledRecorderWhoseFileStillReads) {
  const auto profile = record(fmt::format(R"(
    stipple record -- sh -c 'echo $$ > pid; exec shares 100' & recorder=$!
    trap 'kill $(cat pid)' EXIT; await '(( {} + 0 > 200 ))'
    kill -9 $recorder; wait $recorder || true; kill -0 $(cat pid))",
                                          kSamples));
  EXPECT_GT(count(profile, has("main;half")), 100);
  EXPECT_THAT(profile.profile.quality.notes(), ::testing::Contains(HasSubstr("was killed")));
}

TEST_F(TheCommand, RunsOnWhenTheDiskIsFull) {
  // The limit on a file's size refuses writes as a full disk does.
  const Outcome outcome = sandbox.run(R"(ulimit -f 8; stipple record --all-user -e cpu-clock -- sh -c '
      for i in $(seq 100); do shares 1; [ $(wc -c <profile.stipple) -lt 8192 ] || break; done; echo finished')");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "finished\n");
  EXPECT_THAT(outcome.err, StartsWith("stipple: cannot write profile.stipple"));
  const auto profile = LoadedProfile::read(sandbox.path("profile.stipple"));
  EXPECT_GT(count(profile, has("main;half")), 0);
  EXPECT_EQ(profile.profile.quality[Counter::kDamagedParts], 1);
}

TEST_F(TheCommand, SamplesThatAStoppedRecorderLosesAreCounted) {
  // Each CPU has a ring, so the job stays on one.
  const auto profile =
      record(fmt::format("stipple record -e cpu-clock -- taskset -c {} "
                         "sh -c 'kill -STOP $PPID; shares 1; kill -CONT $PPID; shares 0.1'",
                         sched_getcpu()));
  const uint64_t lost = profile.profile.quality[Counter::kLostRingFull];
  EXPECT_GT(lost, 400);
  EXPECT_NEAR(static_cast<double>(lost + profile.sample_count()), 1100, 275);
}

TEST_F(TheCommand, AnExistingFileIsKeptAsOldUnlessNothingRan) {
  sandbox.write("profile.stipple", "precious");
  EXPECT_EQ(sandbox.run("stipple record -- no-such-program").status, 1);
  EXPECT_EQ(sandbox.output("ls; cat profile.stipple"), "profile.stipple\nprecious");
  EXPECT_EQ(sandbox.output("stipple record -- true; cat profile.stipple.old; stat -c ' %a' profile.stipple"),
            "precious 600\n");
}

TEST_F(TheCommand, EachMistakeGetsOneLineThatNamesIt) {
  struct Case {
    const char* call;
    int status;
    const char* message;
  };
  sandbox.write("notes.txt", "Buy milk.\n");
  sandbox.write("empty", "");
  for (const auto& [call, status, message] :
       std::initializer_list<Case>{{"record -- no-such-program", 1, "cannot run no-such-program: command not found"},
                                   {"record -- ./notes.txt", 1, "cannot run ./notes.txt: Permission denied"},
                                   {"record -p 4194304", 1, "no process 4194304 is running"},
                                   {"record -t 4194304", 1, "no thread 4194304 is running"},
                                   {"record -G no-such-group", 1, "cgroup"},
                                   {"record -o missing/out -- touch ran", 1, "cannot write missing/out: No such file"},
                                   {"record", 2, "nothing to record"},
                                   {"record -p one", 2, "'one' is not a list of ids"},
                                   {"record -F 0 true", 2, "-F"},
                                   {"record -F 99 -c 5 true", 2, "excludes"},
                                   {"record -d 1w true", 2, "-d takes a time"},
                                   {"report --stdio", 2, "there is no flag --stdio"},
                                   {"report --by", 2, "--by needs a value"},
                                   {"annotate a b -- c", 2, "'c' is one argument too many"},
                                   {"report", 1, "profile.stipple"},
                                   {"report notes.txt", 1, "notes.txt is not a profile"},
                                   {"report empty", 1, "empty"},
                                   {"repot", 2, "there is no command 'repot'"}}) {
    const Outcome outcome = sandbox.run(fmt::format("stipple {}", call));
    EXPECT_EQ(outcome.status, status) << call;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << call;
    EXPECT_EQ(std::ranges::count(outcome.err + outcome.out, '\n'), 1) << outcome;
  }
  EXPECT_EQ(sandbox.output("ls"), "empty\nnotes.txt\n");
}

}  // namespace
}  // namespace stipple::test
