// The commands as a user runs them. Every live run here watches a job of its own; whole CPUs are in tests/guests.
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Two seconds of two CPUs. On the first, app parses and then writes; on the second, db works and then leaves it idle.
void write_recording(const Sandbox& sandbox) {
  LoadedProfile recording;
  Profile& profile = recording.profile;
  profile.append(Event{"cpu-clock", std::string(Event::kNanoseconds), 997});
  profile.origin = {kSecond, 3 * kSecond + kMillisecond};
  const auto add = [&](int step, uint32_t cpu, const Thread& thread, const char* frames) {
    const uint64_t period = kSecond / 997;
    recording.add({kSecond + step * period, period, 1, recording.stack(frames), profile.intern(thread), {}, cpu});
  };
  const Thread app{100, 100, "app", "app"};
  for (int step = 1; step <= 2 * 997; ++step) {
    const uint32_t swapped = step > 1900 ? 1 : 0;
    add(step, swapped, app,
        step <= 997    ? "main;load;parse"
        : step <= 1500 ? "main;save;/lib/libc.so.6!write"
                       : "main;save;/lib/libc.so.6!write;[kernel.kallsyms]!copy");
    step <= 500 ? add(step, 1, {200, 201, "worker", "db"}, "/bin/db!run")
                : add(step, 1 - swapped, {0, 0, "swapper", "swapper"}, "[kernel.kallsyms]!do_idle");
  }
  recording.write("stipple", sandbox.path("p.stipple"));
}

TEST(ProbeExamples, EachSaysWhatIsTrueOfARecording) {
  const std::map<std::string, std::string> expected{
      {"callers.d", "     997 app`load -> app`parse\n"},
      {"cpu-walk.d", "0 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@   1900"},
      {"hot-functions.d", "     997 app`parse\n     503 libc.so.6`write\n     500 db`run\n     494 vmlinux`copy\n"},
      {"hot-libraries.d", " 25% db\n 25% libc.so.6\n 49% app\n"},
      {"idle.d", "CPU 0 is 4% idle\nCPU 1 is 70% idle\n"},
      {"kernel-stacks.d", "              vmlinux`copy+0x4\n              494\n"},
      {"lateness.d", "0 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 190"},
      {"migrations.d", "     100 app                     1 moves\n"},
      {"processes.d", "     200 db                    500\n     100 app                  1994\n"},
      {"stack-depth.d", "db               mean 1, most 1\napp              mean 3, most 3\n"},
      {"threads.d", "second 1\n     201 worker             500 ms\n     100 app                990 ms\nsecond 2\n"},
      {"timeline.d", "   1 s   997 app`parse\n   2 s   503 libc.so.6`write\n"},
      {"user-kernel.d", "db                    500        0\napp                  1500      494\n"},
      {"user-stacks.d", "app`parse+0x4\n              app`load+0x5\n              app`main+0x5\n              997\n"}};
  const Sandbox sandbox;
  write_recording(sandbox);
  std::string names;
  for (const auto& [name, text] : expected) {
    names += name + "\n";
    const std::string command =
        "$SOURCE/examples/probes/" + name + " -i p.stipple" + (name == "callers.d" ? " pars" : "");
    EXPECT_THAT(sandbox.output(command), HasSubstr(text)) << name;
  }
  EXPECT_EQ(sandbox.output("LC_ALL=C ls $SOURCE/examples/probes"), names);
}

TEST(ProbeCommand, NoticesGoToStandardErrorAndOutputIsAppended) {
  const Sandbox sandbox;
  write_recording(sandbox);
  sandbox.write("end.d", "END { trace($1); exit(4); }");
  const Outcome outcome = sandbox.run("stipple probe -n 'tick-1s,tick-2s { n++ }' -s end.d -i - 5 < p.stipple");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_EQ(outcome.err,
            "stipple: description 'tick-1s,tick-2s ' matched 2 probes\nstipple: script 'end.d' matched 1 probe\n");
  EXPECT_EQ(
      sandbox.output("for i in 1 2; do stipple probe -qn 'BEGIN { trace($1); exit(0) }' -o out $i; done; cat out"),
      "1\n2\n");
}

TEST(ProbeCommand, AQuietRunTellsOfMuchTimeThatWasNotSampled) {
  const auto warnings = [](uint64_t job, uint64_t missed) {
    const Sandbox sandbox;
    LoadedProfile recording;
    recording.add_samples("main", 3);
    recording.profile.quality[Counter::kJobCpuTime] = job * kMillisecond;
    recording.profile.quality[Counter::kMissedKernelForbidden] = missed * kMillisecond;
    recording.write("stipple", sandbox.path("p.stipple"));
    return sandbox.run("stipple probe -qn 'profile-997 { @ = count() }' -i p.stipple").err;
  };
  EXPECT_THAT(warnings(600, 590), HasSubstr("0.590 s missed, mostly as this user may not sample the kernel"));
  EXPECT_EQ(warnings(6000, 100), "");
  EXPECT_EQ(warnings(6, 3), "");
}

TEST(ProbeCommand, OutputIsNeverAppendedToAnInput) {
  const Sandbox sandbox;
  write_recording(sandbox);
  sandbox.write("t.d", "BEGIN { exit(0) }");
  const std::string before = sandbox.output("ln p.stipple hard; ln -s t.d soft; cksum p.stipple t.d");
  for (const std::string words : {"-i p.stipple -o p.stipple", "-i p.stipple -o hard", "-i - -o hard < p.stipple",
                                  "-i p.stipple >> hard", "-o t.d", "-l -o soft"}) {
    const Outcome outcome = sandbox.run("stipple probe -s t.d " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr("which this run reads")) << words;
  }
  EXPECT_EQ(sandbox.output("cksum p.stipple t.d"), before);
}

TEST(ProbeCommand, ALiveRunWarnsOfFlagsForRecordings) {
  const Outcome outcome = Sandbox().run("stipple probe -qn 'BEGIN { exit(0) }' --sysroot a --cookies b");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "stipple: --sysroot has no effect without -i\nstipple: --cookies has no effect without -i\n");
}

TEST(ProbeCommand, DebugFilesNameWhatARecordingCouldNot) {
  const Sandbox sandbox;
  sandbox.output(R"(gcc -O1 -g -Wl,--build-id=0xabcdef0123456789 -o app $SOURCE/examples/workloads/shares.c
                    mkdir -p debug/.build-id/ab
                    objcopy --only-keep-debug app debug/.build-id/ab/cdef0123456789.debug; strip app)");
  const Outcome recorded = sandbox.run("stipple record -e cpu-clock:u -o p -- ./app 0.3");
  if (recorded.status != 0) GTEST_SKIP() << "cannot record here: " << recorded.err;
  const std::string probe = "stipple probe -i p -qn 'profile-997 { @[ufunc(arg1)] = count() }' ";
  EXPECT_THAT(sandbox.output(probe + "--debug-dir absent"), HasSubstr("app`0x"));
  EXPECT_THAT(sandbox.output(probe + "--debug-dir debug"), HasSubstr("app`half"));
  EXPECT_EQ(sandbox.run(probe + "--debug-dir debug -n 'profile-97 { exit(5) }'").status, 5);
}

TEST(IdleTime, AReportCanHideIt) {
  const Sandbox sandbox;
  write_recording(sandbox);
  EXPECT_THAT(sandbox.output("stipple report p.stipple"), HasSubstr("do_idle"));
  EXPECT_THAT(sandbox.output("stipple report --no-idle p.stipple"),
              AllOf(HasSubstr("2,494 samples"), Not(HasSubstr("do_idle"))));
}

TEST(ProbeCommand, WrongCallsAreRefusedByName) {
  const Sandbox sandbox;
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"probe", 2, "no probes specified"},
      {"probe -s missing.d", 1, "missing.d"},
      {"probe -n 'BEGIN {' ", 1, "-n: line 1, column 8: "},
      {"probe -n 'BEGIN { trace($target) }'", 1, "$target needs -c or -p"},
      {"probe -n BEGIN -x flowindent", 2, "'flowindent' is not supported"},
      {"probe -n BEGIN -c true extra", 2, "'extra' is left over"},
      {"probe -n BEGIN -c 'true | true'", 2, "sh -c"},
      {"probe -n BEGIN -c no-such-program", 1, "no-such-program"},
      {"probe -n BEGIN -c true -i file", 2, "excludes"},
      {"probe -n BEGIN -c true -o /no/such/folder", 1, "/no/such/folder"},
      {"dtrace -C -n BEGIN", 2, "-C"},
      {"dtrace -h -s probes.d -o probes.h", 2, "no header"},
      {"dtrace -w -n BEGIN", 2, "-w"},
      {"dtrace -P syscall", 1, "the provider 'syscall'"}};
  for (const auto& [arguments, status, cause] : cases) {
    const Outcome outcome = sandbox.run("stipple " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
  }
}

TEST(ProbeCommand, DtraceAnswersToItsOwnName) {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.run("ln -s $(which stipple) dtrace; ./dtrace -Z -n 'io:::start, BEGIN { exit(0); }'");
  EXPECT_EQ(outcome.err, "dtrace: description 'io:::start, BEGIN ' matched 1 probe\n");
  EXPECT_EQ(sandbox.output("./dtrace -l -n tick-7ms"),
            "   ID   PROVIDER            MODULE                          FUNCTION NAME\n"
            "   17    profile                                                     tick-7ms\n");
  EXPECT_EQ(sandbox.output("./dtrace -l | wc -l; ./dtrace -lP profile | wc -l; ./dtrace -e -n BEGIN"), "17\n14\n");
}

TEST(LiveProbes, TenSecondsOfTicksOnABusyMachine) {
  const Sandbox sandbox;
  const uint64_t start = now();
  // One run has samples to keep in step with, and the other only the clock.
  EXPECT_EQ(sandbox.output(R"(script='tick-10ms { n++ } tick-10s { trace(n); exit(0) }'
                              stipple probe -qn "$script" > alone &
                              stipple probe -qn "profile-97 { @ = count() } END { trunc(@) } $script" -c 'shares 1000'
                              wait; cat alone)"),
            "1000\n1000\n");
  EXPECT_GE(now() - start, 10 * kSecond);
}

TEST(LiveProbes, AJobHasWholeStacksAndFiresByItsCpuTime) {
  const Sandbox sandbox;
  sandbox.write("t.d", R"(
    profile-997 { all++; own += pid == $target && ppid > 0 && uid == $1; sound += !arg0 != !arg1 && arg2 == 0; }
    profile-997 /ufunc(arg1) == "shares`half"/ { @[execargs, ustack()] = count(); }
    END { printf("all %d, sound %d, own %d\n", all > 350 && all < 700, sound == all, own > all / 2); trunc(@, 1); })");
  EXPECT_THAT(sandbox.output("stipple probe -qs t.d $(id -u) -- shares 0.5"),
              AllOf(HasSubstr("all 1, sound 1, own 1\n"), Not(HasSubstr("[truncated]")),
                    ContainsRegex("shares 0.5 *\n +shares`half\\+0x[0-9a-f]+\n +shares`main\\+.*shares`_start\\+")));
}

TEST(LiveProbes, ACommandsRuntimeIsSetUp) {
  const Sandbox sandbox;
  sandbox.write("python3", "#!/bin/sh\necho \"[$PYTHONPERFSUPPORT]\"\n");
  sandbox.output("chmod +x python3");
  for (const auto& [words, seen] : {std::pair("probe -n 'profile-97 {}'", "[1]"),
                                    {"dtrace -n 'profile-97 {}'", "[1]"},
                                    {"probe -n 'profile-97 {}' --runtimes none", "[]"},
                                    {"probe -n 'END {}'", "[]"}}) {
    EXPECT_THAT(sandbox.output(std::string("env -u PYTHONPERFSUPPORT stipple ") + words + " -q -c ./python3"),
                HasSubstr(seen))
        << words;
  }
}

TEST(LiveProbes, SeveralRatesEachCountTheJobsTime) {
  EXPECT_EQ(Sandbox().output(R"(stipple probe -c 'shares 0.5' -qn 'profile-1000 { fast++ } profile-3ms { slow++ }
                                END { printf("%d %d", fast > 350 && fast < 700, slow > 115 && slow < 235) }')"),
            "1 1\n");
}

TEST(LiveProbes, ASlowRateCountsTheTimeOfProcessesThatAreShorterThanItsInterval) {
  EXPECT_EQ(Sandbox().output(R"(stipple probe -qn 'profile-5 { n++ } END { trace(n > 0) }' \
                                -- sh -c 'for i in 1 2 3 4 5 6 7 8; do shares 0.1; done')"),
            "1\n");
}

TEST(LiveProbes, ARunningProcessIsWatchedAndLeftAlone) {
  EXPECT_EQ(Sandbox().output(R"(shares 1000 & trap 'kill $!' EXIT
    until grep -q shares /proc/$!/comm; do sleep 0.01; done
    stipple probe -p $! -qn 'tick-20ms /pid == $target && arg1/ { trace(execname); exit(0) }'; kill -0 $!)"),
            "shares\n");
}

TEST(LiveProbes, AnInterruptRunsEndAndPrintsTheAggregations) {
  for (const char* job : {"", "-c 'sleep 1000'"}) {
    EXPECT_EQ(Sandbox().output(std::string("stipple probe -o out ") + job +
                               R"( -qn 'BEGIN { trace("go"); @ = sum(7) } END { trace("end") }' &
                                  until [ -s out ]; do sleep 0.01; done; kill -TERM $!; wait $!; cat out)"),
              "go\nend\n                7\n");
  }
}

TEST(LiveProbes, AnExitInBeginNeverStartsTheCommand) {
  EXPECT_EQ(Sandbox().output("stipple probe -qn 'BEGIN { exit(0) }' -c 'touch ran'; ls"), "\n");
}

TEST(LiveProbes, AnOrdinaryUserCanWatchAJob) {
  if (geteuid() != 0 || read_number("/proc/sys/kernel/perf_event_paranoid").value_or(3) > 2) {
    GTEST_SKIP() << "it takes root to become another user, and a kernel that lets users profile";
  }
  EXPECT_EQ(Sandbox().output(R"sh(chmod a+rx .; cp $(which stipple shares) .
    setpriv --reuid 65534 --regid 65534 --clear-groups ./stipple probe -c './shares 0.3' \
      -qn 'profile-997 /ufunc(arg1) == "shares`half"/ { n++ } END { trace(n > 75) }')sh"),
            "1\n");
}

}  // namespace
}  // namespace stipple::test
