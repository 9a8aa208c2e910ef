// What shells, scripts and jobs do around a recording.
#include <fmt/core.h>
#include <sched.h>

#include <csignal>

#include "base/text.h"
#include "capture/cgroup.h"
#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using Surroundings = Recording;

std::vector<std::string> notes_of(const LoadedProfile& loaded) { return loaded.profile.quality.notes(); }

TEST_F(Surroundings, AFileThatTheJobDeletesIsWrittenAnew) {
  const Outcome outcome = sandbox.run(R"(
    mkdir out; export -f await
    stipple record -o out/p -- bash -c 'shares 0.3; await "test -f out/p"; rm -r out; shares 0.1; mkdir out')");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr(" to out/p ("));
  const auto profile = LoadedProfile::read(sandbox.path("out/p"));
  EXPECT_TRUE(always_under(profile, "main", "half"));
  EXPECT_EQ(profile.profile.quality[Counter::kDamagedParts], 0);
  EXPECT_EQ(sandbox.output("ls -A out"), "p\n");
}

TEST_F(Surroundings, AFileWhoseFolderIsGoneComesToTheNearestOne) {
  const Outcome outcome = sandbox.run(R"(export -f await; mkdir -p a/b; cd a/b
    stipple record -q -o p -- bash -c 'await "test -f p"; cd ../..; rm -r a; mkdir a')");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ::testing::EndsWith("/work/a/p\n"));
  EXPECT_EQ(sandbox.output("find . -mindepth 1"), "./a\n./a/p\n");
  EXPECT_EQ(LoadedProfile::read(sandbox.path("a/p")).profile.quality[Counter::kDamagedParts], 0);
}

TEST_F(Surroundings, OlderToolsWaitForTheirJobAndCheckTheirFilesFirst) {
  EXPECT_EQ(sandbox.output("! stipple ocount -i 50 -f /dev/full sh -c 'sleep 0.5; touch done'; ls; rm done"), "done\n");
  EXPECT_EQ(sandbox.output("! stipple pmcstat -P cpu-clock -G missing/graph touch ran; ls"), "");
  EXPECT_THAT(sandbox.output(fmt::format("taskset -c {} stipple ocount true", sched_getcpu())),
              Not(HasSubstr(" 0 nanoseconds")));
}

TEST_F(Surroundings, ACommandThatLeavesItsCgroupIsTold) {
  if (!may_make_cgroups()) GTEST_SKIP() << "it needs root and a cgroup hierarchy with perf events";
  const std::string own = shell_quoted(CgroupHierarchy::find().value().own_directory + "/cgroup.procs");
  EXPECT_THAT(notes_of(record(fmt::format("stipple record -- sh -c 'echo $$ > $0' {}", own))),
              Contains(HasSubstr("left the cgroup")));
}

TEST_F(Surroundings, CountsOutliveAJobThatMakesTheirFolderAnew) {
  EXPECT_THAT(sandbox.output("mkdir out; stipple stat -o out/counts -- sh -c 'rm -r out; mkdir out'; cat out/*"),
              HasSubstr("task-clock"));
}

TEST_F(Surroundings, AnOutputHasNoNameUntilItHasContents) {
  EXPECT_EQ(sandbox.output("stipple stat -o counts -- ls -A; ls -A"), "counts\n");
  EXPECT_EQ(sandbox.output("rm counts; stipple stat -o counts -- sh -c 'kill -KILL $PPID' || ls -A"), "");
  EXPECT_EQ(sandbox.output("mkfifo in; timeout 0.5 stipple export --to folded -o out in || ls -A"), "in\n");
}

TEST_F(Surroundings, AnExportThatFailsLateLeavesTheOldFile) {
  // Each of these writes as it reads, and the limit lets several buffers through.
  sandbox.output("seq -f 'main;function_%g 1' 900000 | shuf > big; echo kept > out");
  for (const char* command : {"export --to stipple", "export --to csv", "archive"}) {
    EXPECT_NE(sandbox.run(fmt::format("ulimit -f 600; stipple {} -o out big", command)).status, 0) << command;
    EXPECT_EQ(sandbox.output("head -c 100 out; ls"), "kept\nbig\nout\n") << command;
  }
  EXPECT_EQ(sandbox.output("stipple export --to csv -o out big; stipple export --to csv big | cmp - out; ls"),
            "big\nout\nout.old\n");
}

TEST_F(Surroundings, ARunningRecordingIsArchivedOnlyUnderAnotherName) {
  EXPECT_THAT(sandbox.output(R"(export -f await
    stipple record -q -o p.stipple -- bash -c 'await "test -f p.stipple"
      ! stipple archive p.stipple && stipple archive -o copy p.stipple' 2>&1; ls)"),
              ::testing::AllOf(HasSubstr("p.stipple is still being written"), HasSubstr("profile is incomplete"),
                               ::testing::EndsWith("\ncopy\np.stipple\n")));
}

TEST_F(Surroundings, AFileThatTheJobOverwritesIsAFailure) {
  const Outcome outcome =
      sandbox.run(R"(export -f await; stipple record -o p -- bash -c 'await "test -s p"; : > p; shares 1; echo ran')");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "ran\n");
  EXPECT_THAT(outcome.err, ::testing::StartsWith("stipple: another program has changed p;"));
}

TEST_F(Surroundings, CountsGoOnBehindWhatTheJobAdds) {
  EXPECT_THAT(sandbox.output(R"(export -f await
      stipple ocount -i 50 -f counts bash -c 'await "test -s counts"; echo mark >> counts'; cat counts)"),
              ::testing::ContainsRegex("\nmark\n.*Event counts"));
}

TEST_F(Surroundings, AFileWithoutANameIsWrittenInPlace) {
  EXPECT_EQ(sandbox.output("exec 5> gone; rm gone; echo 'main 1' | stipple export --to folded -o /proc/self/fd/5 -\n"
                           "cat /dev/fd/5; ls"),
            "main 1\n");
}

TEST_F(Surroundings, AFileBehindADescriptorIsAddedToUnderEachOfItsNames) {
  EXPECT_EQ(sandbox.output(R"(for name in /dev/stdout /dev/fd/1 /proc/self/fd/1 /proc/thread-self/fd/1; do
      echo 'main 1' | stipple export --to folded -o $name -; done >> all; cat all)"),
            "main 1\nmain 1\nmain 1\nmain 1\n");
}

TEST_F(Surroundings, LinksToAFileThatIsYetToComeStay) {
  EXPECT_EQ(sandbox.output("mkdir d; ln -s d/second first; ln -s p d/second; stipple record -o first -- true\n"
                           "find . -type f; find . -type l | sort"),
            "./d/p\n./d/second\n./first\n");
  EXPECT_EQ(sandbox.run("ln -s loop loop; stipple record -o loop -- true").err,
            "stipple: cannot write loop: Too many levels of symbolic links\n");
}

TEST_F(Surroundings, AProgramThatTheKernelTakesTheTimerFromIsNamed) {
  if (geteuid() != 0 || read_number("/proc/sys/fs/suid_dumpable") == 1)
    GTEST_SKIP() << "it needs root and suid_dumpable 0";
  // Differing user ids make a program privileged, as its set-user-ID bit would.
  const char* job = "-- sh -c '/bin/true; setpriv --euid 65534 sleep 0; /bin/true'";
  EXPECT_THAT(notes_of(record(fmt::format("stipple record --no-cgroup {}", job))),
              Contains(HasSubstr("Sampling ended at the start of sleep. ")));
  if (!may_make_cgroups()) return;
  EXPECT_THAT(notes_of(record(fmt::format("stipple record {}", job))), Not(Contains(HasSubstr("set-user-ID"))));
}

TEST_F(Surroundings, CountsThatMissAPrivilegedProgramSaySo) {
  if (geteuid() != 0 || read_number("/proc/sys/fs/suid_dumpable") == 1)
    GTEST_SKIP() << "it needs root and suid_dumpable 0";
  sandbox.write("busy", "ulimit -t 1; exec $* sh -c 'while :; do :; done'");
  const auto shortfall =
      ::testing::ContainsRegex("The counts cover only 0\\.[0-9]+ s of the command's [01]\\.[0-9]+ s");
  EXPECT_THAT(sandbox.run("stipple stat -- sh busy setpriv --euid 65534").out, shortfall);
  EXPECT_THAT(sandbox.run("stipple ocount sh busy setpriv --euid 65534").err, shortfall);
  EXPECT_THAT(sandbox.run("stipple stat -- sh busy").out, AllOf(HasSubstr("task-clock"), Not(shortfall)));
}

TEST_F(Surroundings, CountingSaysWhenItOnlyWaitsForItsCommand) {
  sandbox.output(R"(sleep 60 & target=$!; export -f await
    stipple stat -p $target -- bash -c "kill $target; await 'grep -q \"waiting for the command\" log'" 2> log)");
}

TEST_F(Surroundings, EachCountedRunHasTheCallersLimitOnFiles) {
  EXPECT_EQ(sandbox.output("ulimit -Sn 200; stipple stat -r 2 -o counts -p $$ -- sh -c 'ulimit -Sn'"), "200\n200\n");
}

TEST_F(Surroundings, AFileThatWasMovedIsReportedWhereItIs) {
  const Outcome outcome =
      sandbox.run(R"(export -f await; stipple record -o p -- bash -c 'await "test -f p"; mv p moved')");
  EXPECT_THAT(outcome.err, HasSubstr("/work/moved ("));
  EXPECT_EQ(sandbox.output("ls"), "moved\n");
}

TEST_F(Surroundings, MessagesForAClosedStreamReachNoFileAndTheCommandFindsItClosed) {
  record("stipple record -- sh -c 'shares 0.1; test ! -e /proc/$$/fd/2' 2>&-");
  EXPECT_EQ(sandbox.output("stipple export --to folded -o closed 2>&-; cat closed"),
            sandbox.output("stipple export --to folded"));
  EXPECT_EQ(sandbox.run("stipple export --to folded >&-").status, 1);
}

TEST_F(Surroundings, NonBlockingStreamsAreWaitedFor) {
  build(R"(#include <fcntl.h>
    #include <unistd.h>
    int main(int count, char** words) {
      fcntl(0, F_SETFL, O_NONBLOCK), fcntl(1, F_SETFL, O_NONBLOCK);
      return execvp(words[1], words + 1);
    })");
  EXPECT_EQ(sandbox.output(R"(seq -f 'main;f%06g 1' 30000 > stacks
      (sleep 0.3; cat stacks) | ./app stipple export --to folded - | (sleep 1; cmp - stacks) && echo same)"),
            "same\n");
}

TEST_F(Surroundings, ACrashOfTheCommandIsTold) {
  constexpr const char* kCrash = "The command was killed by signal 11 (Segmentation fault).";
  EXPECT_THAT(notes_of(record("ulimit -c 0; stipple record -- sh -c 'kill -SEGV $$' || true")), Contains(kCrash));
  EXPECT_THAT(sandbox.run("ulimit -c 0; stipple stat -- sh -c 'kill -SEGV $$'").out, HasSubstr(kCrash));
  EXPECT_THAT(notes_of(record("stipple record -d 0.1 -- sleep 60")), Not(Contains(HasSubstr("killed"))));
}

TEST_F(Surroundings, ProcessesThatOutliveTheCommandAreTold) {
  EXPECT_THAT(notes_of(record("stipple record -- sh -c 'sleep 60 & echo $! > pid'; kill $(cat pid)")),
              Contains(HasSubstr("outlived the command were sampled only until its end: sleep (")));
  EXPECT_THAT(notes_of(record("stipple record -- sh -c 'true & seq 9 | sort | wc; wait'")),
              Not(Contains(::testing::AnyOf(HasSubstr("outlived"), HasSubstr("left the cgroup")))));
}

TEST_F(Surroundings, ProcessesThatRunOnWhenTheTimeIsUpAreNamed) {
  const Outcome outcome =
      sandbox.run("stipple record -q -d 1 -- sh -c 'sleep 60 & echo $!; wait' > pid; kill $(cat pid)");
  EXPECT_THAT(outcome.err, ::testing::EndsWith(fmt::format("run on: sleep ({})\n", trim(sandbox.read("pid")))));
}

TEST_F(Surroundings, AStoppedCommandStillEnds) {
  for (const char* tool : {"record", "stat"}) {
    EXPECT_EQ(sandbox.run(fmt::format("timeout -s KILL 60 stipple {} -d 0.3 -- sh -c 'kill -STOP $$'", tool)).status,
              0);
  }
  EXPECT_EQ(sandbox
                .run(R"(
      timeout --foreground -k 60 60 stipple record -- sh -c 'echo $$ > pid; kill -STOP $$' &
      await 'grep -qs "^State:.T" /proc/$(cat pid)/status'; kill $!; wait $!)")
                .status,
            128 + SIGTERM);
}

TEST_F(Surroundings, CtrlCStopsAScriptButNotItsBackgroundRecording) {
  if (!sandbox.has_program("tmux")) GTEST_SKIP() << "tmux is not installed";
  sandbox.write("script",
                R"(stipple record -o back -- sh -c 'touch one; until test -f go; do sleep 0.1; done' 2> back.err &
    stipple record -- sh -c 'touch two; exec sleep 60'
    touch went-on)");
  sandbox.output(R"(
    t() { tmux -S socket -f /dev/null "$@"; }; trap 'touch go; t kill-server' EXIT
    t new -d "trap : INT; bash script; touch ended; sleep 60"
    await 'test -f one -a -f two'; t send-keys C-c; await 'test -f ended'; sleep 1.5
    test ! -s back.err; touch go; await 'grep -q Verdict back.err'; test ! -e went-on)");
  EXPECT_EQ(LoadedProfile::read(sandbox.path("profile.stipple")).profile.quality[Counter::kDamagedParts], 0);
}

TEST_F(Surroundings, APipeWithoutAReaderLeavesTheRecorderOpenToSignals) {
  EXPECT_EQ(sandbox.run("mkfifo pipe; timeout -k 60 0.5 stipple record -o pipe -- touch ran").status, 124);
  EXPECT_EQ(sandbox.output("ls"), "pipe\n");
}

TEST_F(Surroundings, ARecorderWhoseReaderStallsEndsOnALateSignal) {
  EXPECT_EQ(sandbox
                .run(R"(
      mkfifo pipe; exec 3<> pipe; dd if=/dev/zero of=pipe bs=4096 oflag=nonblock
      stipple record -o pipe -- touch ran 3>&- & await 'test -f ran'
      await '! kill $!' || kill -9 $!; wait $!)")
                .status,
            128 + SIGTERM);
}

TEST_F(Surroundings, AThreadThatCannotStartIsNamedAsTheCause) {
  if (sandbox.run("unshare --pid true").status != 0) GTEST_SKIP() << "it may not make a PID namespace";
  const Outcome outcome = sandbox.run("timeout -s KILL 60 unshare --pid stipple record -- touch ran");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ::testing::StartsWith("stipple: cannot start a thread"));
  EXPECT_EQ(sandbox.output("ls"), "");
}

TEST_F(Surroundings, AnInnerRecordingOutlivesTheOuter) {
  const auto profile = record(R"(
      export -f await
      stipple record -o outer -- bash -c 'stipple record -- bash -c "touch ready; await \"test -f go\"; shares 0.4" 2> err &
        await "test -f ready"'
      touch go; await 'grep -q Verdict err'; stipple record -o cleaner -- true)");
  EXPECT_TRUE(always_under(profile, "main", "half"));
}

}  // namespace
}  // namespace stipple::test
