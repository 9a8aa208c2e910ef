#include "stops.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "capture/command.h"
#include "capture/perf_event.h"
#include "capture/procfs.h"
#include "capture/short_transfer.h"
#include "capture/stack_area.h"
#include "capture/thread_stopper.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// Calls `work` below `depth` frames of descend(), of half a KiB each.
constexpr const char* kDescend = R"(
  #include <errno.h>
  #include <pthread.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <unistd.h>
  NOINLINE void descend(int depth, void (*work)(void)) {
    volatile char pad[480];
    pad[0] = depth;
    if (depth > 1) descend(depth - 1, work); else work();
    pad[1] = pad[0];
  }
)";

TEST(StackArea, EndsAtTheTopOfAThreadsOwnStack) {
  const char* maps =
      "1000-9000 rw-p 00000000 00:00 0    [heap]\n"
      "10000-20000 rw-p 00000000 00:00 0 \n"
      "70000-80000 rw-p 00000000 00:00 0    [stack]\n";
  const auto find = [&](uint64_t stack_pointer) {
    const StackArea area = StackArea::find(maps, stack_pointer, 0x1f000);
    return fmt::format("{:x}-{:x}{}", area.start, area.end, area.is_own ? " own" : "");
  };
  EXPECT_EQ(find(0x78000), "20000-80000 own");
  EXPECT_EQ(find(0x6ff00), "20000-80000 own");
  EXPECT_EQ(find(0x18000), "10000-1f000 own");
  EXPECT_EQ(find(0x2000), "1000-9000");
  EXPECT_EQ(find(0xa000), "0-0");
}

// What holds both with --whole-stacks and without perf events.
class EitherStop : public Stopping, public ::testing::WithParamInterface<bool> {
 protected:
  std::string recorder() const { return GetParam() ? with_whole_stacks() : without_events(); }
  LoadedProfile record_app(std::string_view source, std::string_view compiler = "gcc -O2 -pthread") const {
    build(fmt::format("{}{}", kDescend, source), compiler);
    return record("timeout -s KILL 120 " + recorder() + "./app");
  }
};
INSTANTIATE_TEST_SUITE_P(Stops, EitherStop, ::testing::Bool(),
                         [](const auto& mode) { return mode.param ? "WholeStacks" : "WithoutEvents"; });

TEST_P(EitherStop, GetsDeepStacksWhole) {
  for (const int depth : {600, 10000}) {
    SCOPED_TRACE(depth);
    const LoadedProfile profile = record(fmt::format("{} ./deep {} 1", recorder(), depth));
    expect_true_to_deep(profile, depth);
    EXPECT_GT(profile.profile.quality[Counter::kStops], 20);
    EXPECT_GT(profile.profile.quality[Counter::kStoppedTime], 0);
  }
}

TEST_P(EitherStop, KeepsTheSharesOfDeepAndShallowPhases) {
  const LoadedProfile profile = record(recorder() + "./phases 20 3");
  EXPECT_NEAR(percent_of_time(profile, has("main;" + descents(600) + "at_depth")), 50, 3);
  EXPECT_NEAR(percent_of_time(profile, has("main;on_top")), 50, 3);
}

TEST_P(EitherStop, ReadsThreadsSignalFramesAndLargeFrames) {
  const LoadedProfile profile = record_app(R"(
    NOINLINE void in_handler(int number) { BURN(0.4); }
    NOINLINE void signalled(void) { raise(SIGUSR1); KEEP_FRAME(); }
    NOINLINE void interrupted(void) { descend(3000, signalled); KEEP_FRAME(); }
    NOINLINE void handler(int number) { descend(3000, (void (*)(void))in_handler); KEEP_FRAME(); }
    NOINLINE void* start(void* unused) { interrupted(); return 0; }
    NOINLINE void in_large_frame(void) { volatile char large[2 << 20]; large[0] = 1; BURN(0.8); }
    int main() {
      pthread_t thread;
      signal(SIGUSR1, handler);
      pthread_create(&thread, 0, start, 0);
      in_large_frame();
      return pthread_join(thread, 0);
    })",
                                           "gcc -O2 -pthread -fno-stack-clash-protection");
  const StackTest outer = has("start;interrupted;" + descents(3000) + "signalled");
  const StackTest inner = has("handler;" + descents(3000) + "in_handler");
  EXPECT_NEAR(percent_of_time(profile, [&](std::string_view stack) { return outer(stack) && inner(stack); }), 33, 6);
  EXPECT_NEAR(percent_of_time(profile, has("main;in_large_frame")), 67, 10);
}

TEST_P(EitherStop, LearnsHowDeepACoroutineIs) {
  const LoadedProfile profile = record_app(R"(
    #include <ucontext.h>
    static char heap[64 << 20] = {0};
    NOINLINE void work(void) { BURN(1); }
    NOINLINE void coroutine(void) { descend(600, work); KEEP_FRAME(); }
    int main() {
      ucontext_t back, there;
      getcontext(&there);
      there.uc_stack = (stack_t){.ss_sp = heap, .ss_size = 1 << 20};
      there.uc_link = &back;
      makecontext(&there, coroutine, 0);
      return swapcontext(&back, &there);
    })");
  EXPECT_GT(percent_of_time(profile, has("coroutine;" + descents(600) + "work")), 70);
}

#if defined(__x86_64__)
TEST_P(EitherStop, Reads32BitPrograms) {
  build("int main() {}", "gcc -m32");
  if (sandbox.run("./app").status != 0) GTEST_SKIP() << "this kernel runs no 32-bit programs";
  const LoadedProfile profile =
      record("gcc -m32 -O2 -o app $SOURCE/examples/workloads/deep.c; " + recorder() + "./app 600 0.5");
  EXPECT_GT(percent_of_time(profile, has("main;root_a;" + descents(600) + "leaf_a")), 25);
}

TEST_P(EitherStop, MakesNoWaitFail) {
  const LoadedProfile profile = record_app(R"(
    #include <sys/epoll.h>
    NOINLINE void work(void) {
      struct epoll_event event;
      const struct timespec moment = {0, 1000};
      sigset_t none;
      sigemptyset(&none);
      const int poller = epoll_create(1);
      while (thread_seconds() < 0.5) {
        for (volatile int i = 0; i < 20000; i++) {}
        if (sigtimedwait(&none, 0, &moment) < 0 && errno == EINTR) exit(1);
        if (rand() % 16 == 0 && epoll_wait(poller, &event, 1, 1) < 0) exit(2);
      }
    }
    int main() { descend(600, work); })");
  EXPECT_GT(profile.profile.quality[Counter::kStops], 10);
}

TEST_P(EitherStop, LeavesLongReadsWhole) {
  const LoadedProfile profile = record_app(R"(
    #include <fcntl.h>
    #include <sys/random.h>
    static char bytes[4 << 20];
    NOINLINE void reading(int zero, int random) {
      if (read(zero, bytes, sizeof bytes) != sizeof bytes) exit(1);
      if (pread(random, bytes, 1 << 16, 0) != 1 << 16) exit(2);
      if (getrandom(bytes, 1 << 16, 0) != 1 << 16) exit(3);
    }
    NOINLINE void work(void) {
      const int zero = open("/dev/zero", O_RDONLY), random = open("/dev/urandom", O_RDONLY);
      while (thread_seconds() < 1) {
        for (volatile int i = 0; i < 100000; i++) {}
        reading(zero, random);
      }
    }
    int main() { descend(600, work); })");
  EXPECT_GT(profile.profile.quality[Counter::kStops], 10);
}

TEST_P(EitherStop, WarnsOfAShortWriteEvenWhenQuiet) {
  build(fmt::format("{}{}", kDescend, R"(
    static char bytes[1 << 18];
    NOINLINE void work(void) {
      while (thread_seconds() < 20 && write(1, bytes, sizeof bytes) == sizeof bytes) {
        for (volatile int i = 0; i < 10000; i++) {}
      }
    }
    int main() { descend(600, work); })"));
  const Outcome outcome = sandbox.run(recorder() + "-q ./app | cat >/dev/null");
  EXPECT_THAT(outcome.err, HasSubstr("may have cut a read or write short"));
  const Quality quality = LoadedProfile::read(sandbox.path("profile.stipple")).profile.quality;
  EXPECT_GT(quality[Counter::kShortTransfers], 0);
  EXPECT_THAT(quality.notes(), ::testing::Contains(HasSubstr("may have cut a read or write short")));
}

TEST(ShortTransfers, AreKnownInEachCallThatAStopCanCut) {
  const Descriptor zeros(open("/dev/zero", O_RDONLY | O_CLOEXEC));
  const auto endless = static_cast<uint64_t>(zeros.get());
  std::array<iovec, 2> parts{{{nullptr, 60}, {nullptr, 40}}};
  const msghdr header{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const auto vector = reinterpret_cast<uint64_t>(parts.data());
  const auto message = reinterpret_cast<uint64_t>(&header);
  using enum Transfer;
  using Case = std::tuple<uint64_t, std::array<uint64_t, 5>, Transfer>;
  for (const auto& [call, arguments, of_99_bytes] : std::vector<Case>{
           {SYS_writev, {1, vector, 2}, kShort},
           {SYS_sendmsg, {1, message}, kShort},
           {SYS_recvfrom, {1, 0, 100, MSG_WAITALL}, kShort},
           {SYS_recvfrom, {1, 0, 100, 0}, kWhole},
           {SYS_recvmsg, {1, message, MSG_WAITALL}, kShort},
           {SYS_sendfile, {1, 0, 0, 100}, kShort},
           {SYS_copy_file_range, {0, 0, 1, 0, 100}, kShort},
           {SYS_copy_file_range, {0, 0, 1, 0, INT64_MAX}, kWhole},
           {SYS_readv, {endless, vector, 2}, kRepeatable},
           {SYS_read, {endless + 1000, 0, 100}, kWhole},
       }) {
    EXPECT_EQ(judge_transfer(getpid(), call, arguments, 99), of_99_bytes) << call;
    EXPECT_EQ(judge_transfer(getpid(), call, arguments, 100), kWhole) << call;
  }
}
#endif

TEST_P(EitherStop, LosesNoSignal) {
  const LoadedProfile profile = record_app(R"(
    static volatile long received;
    void on_signal(int number, siginfo_t* info, void* context) { received += info->si_value.sival_int; }
    NOINLINE void work(void) {
      for (long sent = 7; thread_seconds() < 0.5; sent += 7) {
        sigqueue(getpid(), SIGRTMIN, (union sigval){7});
        if (received != sent) exit(1);
      }
    }
    int main() {
      sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, 0);
      descend(600, work);
    })");
  EXPECT_GT(profile.profile.quality[Counter::kStops], 10);
}

TEST_P(EitherStop, FollowsAnExecAmongBusyThreads) {
  const LoadedProfile profile = record_app(R"(
    static char* round_text;
    NOINLINE void spin(void) { for (;;) KEEP_FRAME(); }
    NOINLINE void leave(void) { BURN(0.004); execl("./app", "app", round_text, NULL); }
    NOINLINE void* start(void* work) { descend(600, work); return 0; }
    int main(int argc, char** argv) {
      const int round = argc > 1 ? atoi(argv[1]) : 0;
      if (round == 40) return 0;
      asprintf(&round_text, "%d", round + 1);
      pthread_t thread;
      pthread_create(&thread, 0, start, spin);
      pthread_create(&thread, 0, start, leave);
      descend(600, spin);
    })");
  EXPECT_GT(count(profile, has(descents(600) + "spin")), 5);
}

// Each exec waits until the job's own tracer has reaped the other threads.
TEST_P(EitherStop, DoesNotWaitForAnExecThatWaitsForAStoppedTracer) {
  build(fmt::format("{}{}", kDescend, R"(
    #include <sys/ptrace.h>
    #include <sys/wait.h>
    NOINLINE void spin(void) { for (;;) KEEP_FRAME(); }
    NOINLINE void* start(void* unused) { descend(600, spin); return 0; }
    NOINLINE void trace(void) {
      for (int status, tid; (tid = waitpid(-1, &status, __WALL | WNOHANG)) >= 0;) {
        if (tid > 0 && WIFSTOPPED(status)) ptrace(PTRACE_CONT, tid, 0, 0);
      }
    }
    int main(int count, char** words) {
      if (count == 1) {
        const int child = fork();
        if (child != 0) {
          ptrace(PTRACE_SEIZE, child, 0, PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
          descend(600, trace);
          return 0;
        }
      }
      char* next;
      const int round = count > 1 ? atoi(words[1]) : 0;
      if (round == 100) return 0;
      asprintf(&next, "%d", round + 1);
      pthread_t thread;
      for (int i = 0; i < 2; i++) pthread_create(&thread, 0, start, 0);
      execl("./app", "app", next, NULL);
    })"),
        "gcc -O2 -pthread -D_GNU_SOURCE");
  const Outcome outcome = sandbox.run("timeout -s KILL 120 " + recorder() + "-q ./app");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

// The exec waits until its sibling is reaped, and the recorder's next request would wait for the exec.
TEST_F(Stopping, AThreadThatAnExecKillsInItsStopIsReapedMeanwhile) {
  build(R"(
    #include <pthread.h>
    #include <unistd.h>
    void* spin(void* unused) { for (;;) KEEP_FRAME(); }
    int main(int count, char** words) {
      pthread_t thread;
      pthread_create(&thread, 0, spin, 0);
      while (access(words[1], F_OK) != 0) usleep(1000);
      execlp("touch", "touch", words[2], NULL);
    })",
        "gcc -O2 -pthread");
  const auto eventually = [](const auto& holds) {
    for (int tries = 0; tries < 2000; ++tries, usleep(10'000)) {
      if (holds()) return true;
    }
    return false;
  };
  Command command({sandbox.path("app"), sandbox.path("go"), sandbox.path("done")});
  ThreadStopper stopper(command.pid());
  command.release();
  ASSERT_TRUE(eventually([&] { return list_threads(command.pid()).size() == 2; }));
  ASSERT_TRUE(stopper.request(list_threads(command.pid()).back()));
  std::optional<bool> has_executed;
  eventually([&] {
    stopper.serve([&](StoppedThread& /*thread*/) {
      sandbox.write("go", "");
      has_executed = eventually([&] { return access(sandbox.path("done").c_str(), F_OK) == 0; });
    });
    return has_executed.has_value();
  });
  EXPECT_EQ(has_executed, true);
}

// With the recorder frozen at the right moment, the job is caught in a stop.
TEST_P(EitherStop, AKilledRecorderLeavesNoJobStopped) {
  EXPECT_EQ(sandbox.output(fmt::format(R"sh(
    {} sh -c 'echo $$ >job; exec ./deep 10000 100' & recorder=$!
    until test -s job; do sleep 0.01; done
    job=$(cat job); trap "kill -KILL $job" EXIT
    field() {{ cut -d ' ' -f $1 /proc/$job/stat; }}
    for i in $(seq 2000); do
      kill -STOP $recorder; sleep 0.02
      if [ $(field 3) = t ]; then echo caught; break; fi
      kill -CONT $recorder; sleep 0.00$((RANDOM % 9 + 1))
    done
    kill -KILL $recorder; wait $recorder || true
    before=$(field 14)
    for i in $(seq 600); do [ $(field 14) -gt $((before + 5)) ] && echo runs && break; sleep 0.05; done
    grep TracerPid /proc/$job/status)sh",
                                       recorder())),
            "caught\nruns\nTracerPid:\t0\n");
}

TEST_P(EitherStop, LeavesJobControlAndTheStatusAlone) {
  const Outcome outcome = sandbox.run(fmt::format(R"sh(
    {} sh -c 'echo $$ >job; exec ./deep 10000 100' & recorder=$!
    until test -s job; do sleep 0.01; done
    job=$(cat job)
    state() {{ cut -d ' ' -f 3 /proc/$job/stat; }}
    for round in $(seq 10); do
      sleep 0.02; kill -STOP $job
      for i in $(seq 600); do [ $(state) = T ] && break; sleep 0.01; done
      sleep 0.03; state | tr t T; kill -CONT $job
    done | uniq
    kill -USR1 $job; wait $recorder)sh",
                                                  recorder()));
  EXPECT_EQ(outcome.out, "T\n");
  EXPECT_EQ(outcome.status, 128 + SIGUSR1);
  EXPECT_EQ(sandbox.run("timeout -s KILL 60 " + recorder() + "-d 0.3 ./deep 10000 100").status, 0);
  EXPECT_THAT(sandbox.run(recorder() + "./absent").err, HasSubstr("cannot run ./absent: no such file"));
  EXPECT_GT(LoadedProfile::read(sandbox.path("profile.stipple")).sample_count(), 0);
}

TEST_P(EitherStop, TellsOfAThreadThatMayNotBeStopped) {
  if (geteuid() == 0 && recorder().find("setpriv") == std::string::npos) GTEST_SKIP() << "root may stop any thread";
  const LoadedProfile profile = record_app(R"(
    #include <sys/ptrace.h>
    #include <sys/wait.h>
    NOINLINE void work(void) { BURN(0.3); }
    int main() {
      if (fork() != 0) return wait(0) < 0;
      while (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) {}
      descend(600, work);
    })");
  EXPECT_THAT(profile.profile.quality.notes(), ::testing::Contains(HasSubstr("could not be stopped, first 'app'")));
  EXPECT_GT(profile.profile.quality[GetParam() ? Counter::kCutWindow : Counter::kMissedOther], 100);
}

class WholeStacks : public Stopping {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
    Stopping::SetUp();
  }
};

TEST_F(WholeStacks, KeepsTheSharesOfPhasesShorterThanAPeriod) {
  const LoadedProfile profile = record(with_whole_stacks() + "./phases 0.5 4");
  // Chance alone gives these a standard deviation of 0.8.
  EXPECT_NEAR(percent_of_time(profile, has("at_depth")), 50, 4.5);
  EXPECT_NEAR(percent_of_time(profile, has("main;on_top")), 50, 4.5);
}

TEST_F(WholeStacks, FinishesTheCompilersStacks) {
  const LoadedProfile profile = record("cp $SOURCE/examples/workloads/heavy.cpp .;" + with_whole_stacks() +
                                       "g++ -std=c++20 -O2 -c heavy.cpp -o /dev/null");
  EXPECT_GE(percent_whole(profile), 99.5);
}

TEST_F(WholeStacks, StopsNoThreadThatFitsTheWindow) {
  build(fmt::format("{}{}", kDescend, R"(
    #include <string.h>
    #include <sys/mman.h>
    NOINLINE void work(void) { BURN(0.2); }
    NOINLINE void* start(void* unused) { descend(100, work); return 0; }
    int main() {
      // Readable memory above a stack fills the window.
      char* memory = mmap(0, 2 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      memset(memory, 1, 2 << 20);
      mprotect(memory + (1 << 20), 1 << 20, PROT_READ);
      pthread_attr_t attributes;
      pthread_attr_init(&attributes);
      pthread_attr_setstack(&attributes, memory, 1 << 20);
      pthread_t thread;
      pthread_create(&thread, &attributes, start, 0);
      work();
      return pthread_join(thread, 0);
    })"),
        "gcc -O2 -pthread");
  const LoadedProfile profile = record(with_whole_stacks() + "./app");
  EXPECT_NEAR(percent(profile, has("start;" + descents(100) + "work")), 50, 10);
  EXPECT_EQ(profile.profile.quality[Counter::kStops], 0);
}

TEST_F(WholeStacks, IsSuggestedAndAccountedFor) {
  const std::string words = " 2>&1 | tr -s ' \n' ' '";
  EXPECT_THAT(sandbox.output("stipple record deep 600 0.2" + words), HasSubstr("'stipple record --whole-stacks'"));
  EXPECT_THAT(sandbox.output("stipple record --whole-stacks deep 600 0.2" + words),
              AllOf(HasSubstr("deep samples with the stack of the stopped thread"), HasSubstr(" s in all")));
  EXPECT_THAT(sandbox.output("stipple doctor"), HasSubstr("yes  stacks of any depth (--whole-stacks)"));
}

TEST_F(WholeStacks, RefusesWhatAStopCannotGive) {
  for (const char* rest : {"-p $$", "-e page-faults touch ran", "--mem -e page-faults touch ran"}) {
    const Outcome outcome = sandbox.run(fmt::format("stipple record --whole-stacks {}", rest));
    EXPECT_EQ(outcome.status, 2) << rest;
    EXPECT_THAT(outcome.err, HasSubstr("--whole-stacks"));
  }
  EXPECT_NE(sandbox.run("test -e ran").status, 0);
}

using LockedDown = Stopping;

TEST_F(LockedDown, GetsTheSharesWithWholeStacks) {
  const LoadedProfile profile = record(without_events() + "./shares 2");
  for (const auto& [function, share] : {std::pair("half", 50), {"third", 30}, {"fifth", 20}}) {
    EXPECT_NEAR(percent_of_time(profile, has(fmt::format("main;{}", function))), share, 3);
    EXPECT_TRUE(always_under(profile, "main", function));
  }
  const Quality& quality = profile.profile.quality;
  EXPECT_NEAR(static_cast<double>(quality[Counter::kJobCpuTime]), 2e9, 1e8);
  EXPECT_LT(quality.total(Shortfall::kMissed), 2e8);
  EXPECT_THAT(sandbox.output("stipple report | tr -s ' \n' ' '"),
              AllOf(HasSubstr("half"), HasSubstr("Sampled by stopping threads"), HasSubstr("--cap-add PERFMON"),
                    HasSubstr("Cost: "), HasSubstr("Bias: ")));
}

TEST_F(LockedDown, FollowsChildrenOrphansAndLibraries) {
  sandbox.write("plugin.c", "#include \"burn.h\"\nNOINLINE void NAME(void) { BURN(0.2); }\n");
  build(R"(
    #include <dlfcn.h>
    NOINLINE void run(const char* path, const char* name) {
      void* library = dlopen(path, RTLD_NOW);
      ((void (*)(void))dlsym(library, name))();
      dlclose(library);
    }
    int main() { run("./one.so", "one"); run("./two.so", "two"); })");
  const LoadedProfile profile = record(
      "for n in one two; do gcc -O2 -shared -fPIC -DNAME=$n -I $SOURCE/examples/workloads plugin.c -o $n.so; "
      "done;" +
      without_events() + "sh -c '(./shares 0.4 &) | cat; exec ./app'");
  EXPECT_NEAR(percent_of_time(profile, has("main;half")), 25, 5);
  // The second takes the place of the first.
  EXPECT_NEAR(percent_of_time(profile, has("main;run;one")), 25, 5);
  EXPECT_NEAR(percent_of_time(profile, has("main;run;two")), 25, 5);
}

#if defined(__x86_64__)
TEST_F(LockedDown, AReadOfManyPeriodsEndsAndKeepsItsTime) {
  const LoadedProfile profile =
      record(without_events() + "dd if=/dev/urandom bs=32M count=8 status=none | wc -c >size");
  EXPECT_EQ(sandbox.read("size"), "268435456\n");
  EXPECT_GT(percent_of_time(profile, has("read")), 50);
}

TEST_F(LockedDown, AReadThatAnIgnoredSignalCutsIsTold) {
  const LoadedProfile profile = record(without_events() + R"(sh -c '
      while kill -WINCH $$; do sleep 0.02; done & exec dd if=/dev/urandom of=/dev/null bs=64M count=10 2>log')");
  EXPECT_EQ(profile.profile.quality[Counter::kShortTransfers] != 0,
            sandbox.read("log").find("10+0") == std::string::npos);
}
#endif

TEST_F(LockedDown, GivesNoTimeToSleep) {
  build(R"(
    #include <unistd.h>
    NOINLINE void work(void) { BURN(0.002); }
    NOINLINE void rest(void) { usleep(3000); KEEP_FRAME(); }
    int main() { for (int i = 0; i < 300; i++) { work(); rest(); } })");
  EXPECT_GT(percent_of_time(record(without_events() + "./app"), has("main;work")), 80);
}

TEST_F(LockedDown, TrustsNoOtherNamespacesProc) {
  if (sandbox.run("unshare --pid --fork true").status != 0) GTEST_SKIP() << "cannot make a PID namespace";
  EXPECT_THAT(sandbox.run("unshare --pid --fork locked stipple record true").err, HasSubstr("another PID namespace"));
  const LoadedProfile profile = record("unshare --pid --fork --mount-proc locked stipple record shares 0.3");
  EXPECT_TRUE(always_under(profile, "main", "half"));
}

TEST_F(LockedDown, SaysWhatItCannotDo) {
  EXPECT_THAT(sandbox.output("locked stipple doctor"),
              AllOf(HasSubstr("yes  your own programs"), HasSubstr("no   perf events"), HasSubstr("PERFMON")));
  for (const char* rest : {"-p $$", "-e page-faults true", "--all-user true", "--wall true"}) {
    const Outcome outcome = sandbox.run(fmt::format("locked stipple record {}", rest));
    EXPECT_EQ(outcome.status, 1) << rest;
    EXPECT_THAT(outcome.err, HasSubstr("perf_event_open is refused"));
  }
  const Outcome outcome = sandbox.run("locked --no-ptrace stipple record touch ran");
  EXPECT_EQ(sandbox.run("test -e ran").status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("perf_event_open is refused"), HasSubstr("ptrace is refused")));
  EXPECT_EQ(sandbox.run("locked --no-ptrace stipple doctor").status, 1);
}

}  // namespace
}  // namespace stipple::test
