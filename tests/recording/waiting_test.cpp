#include <fmt/core.h>

#include <sstream>

#include "base/clock.h"
#include "base/file.h"
#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kUnknown = "[waiting, stack unknown]";

// A line of what the workloads print.
struct Span {
  std::string name;
  uint64_t start = 0;
  uint64_t end = 0;
};

constexpr std::string_view kSpans = R"(
  #include <fcntl.h>
  #include <pthread.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/syscall.h>
  #include <unistd.h>
  static long long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000LL + t.tv_nsec; }
  #define SPAN(call, ...) do { long long start = now(); call(__VA_ARGS__); printf(#call " %lld %lld\n", start, now()); } while (0)
)";

bool is_waiting(const LoadedProfile& loaded, const Sample& sample) {
  return loaded.profile[sample.event].name == Event::kWaiting;
}

// The nanoseconds in a span that the samples of a thread stand for.
uint64_t time_in(const LoadedProfile& loaded, const Span& span, std::string_view thread, const StackTest& test) {
  uint64_t total = 0;
  for (const Sample& sample : loaded.samples) {
    const uint64_t start = std::max(sample.time - sample.period, span.start);
    const uint64_t end = std::min(sample.time, span.end);
    if (start >= end || loaded.profile[sample.thread].name != thread) continue;
    if (test(";" + loaded.text_of(sample.stack) + ";")) total += end - start;
  }
  return total;
}

uint64_t waiting_under(const LoadedProfile& loaded, const StackTest& test) {
  uint64_t total = 0;
  for (const Sample& sample : loaded.samples) {
    if (is_waiting(loaded, sample) && test(";" + loaded.text_of(sample.stack) + ";")) total += sample.period;
  }
  return total;
}

bool any_stack(std::string_view /*stack*/) { return true; }

StackTest whole_with(std::string_view frames) {
  return [part = has(frames)](std::string_view stack) { return part(stack) && !has("[truncated]")(stack); };
}

class Waits : public Recording {
 protected:
  // The percentage of the spans of that name, in the file "spans", that the matching samples of a thread stand for.
  double covered(const LoadedProfile& loaded, std::string_view name, std::string_view thread, const StackTest& test) {
    double length = 0;
    double found = 0;
    std::istringstream lines(sandbox.read("spans"));
    for (Span span; lines >> span.name >> span.start >> span.end;) {
      if (span.name != name) continue;
      length += static_cast<double>(span.end - span.start);
      found += static_cast<double>(time_in(loaded, span, thread, test));
    }
    return 100 * found / length;
  }
};

enum class User : uint8_t { kRoot, kOrdinary };

class WaitsOf : public Waits, public ::testing::WithParamInterface<User> {
 protected:
  void SetUp() override {
    Waits::SetUp();
    if (GetParam() != User::kOrdinary && !may_sample_kernel()) GTEST_SKIP() << "this needs root";
    if (GetParam() == User::kOrdinary && read_number("/proc/sys/kernel/perf_event_paranoid") != 2) {
      GTEST_SKIP() << "this needs kernel.perf_event_paranoid at 2";
    }
    const std::string ordinary = as_ordinary_user();
    user = GetParam() == User::kOrdinary ? ordinary : "";
    recorder = user + " ./stipple record --wall";
  }

  std::string user;
  std::string recorder;
};

std::string name_of(const ::testing::TestParamInfo<User>& user) {
  return std::array{"Root", "Ordinary"}[static_cast<size_t>(user.param)];
}
INSTANTIATE_TEST_SUITE_P(Each, WaitsOf, ::testing::Values(User::kRoot, User::kOrdinary), name_of);

TEST_P(WaitsOf, AProgramThatSleepsLocksAndReadsAddUpUnderTheirStacks) {
  const auto profile = record("cp $(command -v waits) .; " + recorder + " -- ./waits 2 > spans");
  EXPECT_NEAR(covered(profile, "main", "waits", any_stack), 100, 4);
  EXPECT_NEAR(covered(profile, "partner", "partner", any_stack), 100, 4);
  for (const std::string phase : {"nap", "take_lock", "read_pipe"}) {
    EXPECT_GE(covered(profile, phase, "waits", whole_with("main;" + phase)), 90) << phase;
  }
  EXPECT_EQ(profile.profile.quality[Counter::kWaitingTime], waiting_under(profile, any_stack));
  EXPECT_EQ(profile.profile.quality[Counter::kWaitingWithoutStack], waiting_under(profile, has(kUnknown)));
}

TEST_P(WaitsOf, AThreadThatEndsLeavesNoProcessUnfinished) {
  build(R"(#include <pthread.h>
    void* nap(void* none) { usleep(20000); return none; }
    int main(void) { pthread_t thread; pthread_create(&thread, 0, nap, 0); pthread_join(thread, 0); nap(0); })");
  EXPECT_THAT(record(recorder + " -- ./app").profile.quality.notes(),
              ::testing::Each(::testing::Not(::testing::HasSubstr("left the cgroup"))));
}

TEST_P(WaitsOf, TwentyMillisecondsHaveTheirStackAndNoneAnothers) {
  build(std::string(kSpans) + R"(
    NOINLINE void first(void) { usleep(20000); KEEP_FRAME(); }
    NOINLINE void second(void) { usleep(20000); KEEP_FRAME(); }
    NOINLINE void brief(int micros) { usleep(micros); KEEP_FRAME(); }
    int main(void) { for (int i = 0; i < 30; i++) { SPAN(first); SPAN(brief, 200 * i); SPAN(second); } })");
  const auto profile = record(recorder + " -- ./app > spans");
  for (const std::string phase : {"first", "second", "brief"}) {
    if (phase != "brief") {
      // An ordinary user's recorder must get a CPU during the wait, and a busy machine may deny it a few times.
      EXPECT_GE(covered(profile, phase, "app", whole_with("main;" + phase)), 80) << phase;
    }
    for (const std::string other : {"first", "second", "brief"}) {
      // A sample of the timer stands for the millisecond before it, whatever ran then.
      LoadedProfile waits = LoadedProfile::read(sandbox.path("profile.stipple"));
      std::erase_if(waits.samples, [&](const Sample& sample) { return !is_waiting(waits, sample); });
      EXPECT_TRUE(other == phase || covered(waits, phase, "app", has(other)) == 0) << other << " in " << phase;
    }
  }
}

TEST_P(WaitsOf, ShortLengthAndForACpuAreNeverUnderTheLastSample) {
  build(std::string(kSpans) + R"(
    #include <sched.h>
    NOINLINE void work(void) { BURN(0.2); }
    NOINLINE void blink(void) { for (int i = 0; i < 500; i++) usleep(100); KEEP_FRAME(); }
    int main(void) {
      cpu_set_t one; CPU_ZERO(&one); CPU_SET(sched_getcpu(), &one); sched_setaffinity(0, sizeof one, &one);
      if (fork() == 0) { BURN(0.2); return 0; }
      pthread_setname_np(pthread_self(), "first");
      SPAN(work); SPAN(blink);
    })");
  const auto profile = record(recorder + " -- ./app > spans 2> verdict");
  EXPECT_THAT(sandbox.read("verdict"), HasSubstr("was for a CPU"));
  if (GetParam() == User::kOrdinary) {
    EXPECT_EQ(waiting_under(profile, has("work")), 0);
    EXPECT_GE(covered(profile, "work", "first", has(kUnknown)), 25);
    EXPECT_GE(covered(profile, "blink", "first", has(kUnknown)), 25);
    EXPECT_THAT(sandbox.read("verdict"), HasSubstr("has none as the threads were new, preempted"));
  } else {
    EXPECT_GE(waiting_under(profile, whole_with("main;work")), 50 * kMillisecond);
    EXPECT_GE(waiting_under(profile, whole_with("main;blink")), 45 * kMillisecond);
    EXPECT_EQ(covered(profile, "work", "first", has(kUnknown)) + covered(profile, "blink", "first", has(kUnknown)), 0);
    EXPECT_EQ(waiting_under(profile, [](std::string_view stack) { return stack.ends_with("schedule;"); }), 0);
  }
}

// A blocked thread does not show its frame pointer, and neither read() nor syscall() saves it.
TEST_P(WaitsOf, CodeThatKeepsAFramePointerHaveWholeStacks) {
  for (const char* compiler : {"gcc -O0", "gcc -O2 -fno-omit-frame-pointer", "gcc -O0 -static"}) {
    build(std::string(kSpans) + R"(
      NOINLINE void inner(int depth) {
        struct timespec length = {0, 150000000};
        if (depth > 0) inner(depth - 1); else syscall(SYS_nanosleep, &length, 0);
        KEEP_FRAME();
      }
      NOINLINE void with_array(int size) {
        char array[size]; memset(array, 0, size); struct timespec length = {0, 100000000};
        syscall(SYS_nanosleep, &length, array);
      }
      int main(void) { SPAN(inner, 2); SPAN(with_array, 999); })",
          compiler);
    const auto profile = record(recorder + " -- ./app > spans");
    EXPECT_GE(covered(profile, "inner", "app", whole_with("main;inner;inner;inner;syscall")), 80) << compiler;
    // Only the frame pointer tells the size of this frame.
    const char* callers = GetParam() == User::kOrdinary ? "[truncated];with_array" : "main;with_array";
    EXPECT_GE(covered(profile, "with_array", "app", has(callers)), 80) << compiler;
  }
}

TEST_P(WaitsOf, ThreadsThatWereBlockedBeforeCountFromTheStart) {
  if (GetParam() == User::kOrdinary && read_number("/proc/sys/kernel/yama/ptrace_scope").value_or(0) != 0) {
    GTEST_SKIP() << "Yama keeps users from reading other processes";
  }
  build(std::string(kSpans) + R"(
    NOINLINE void* idle(void* unused) { printf("%d\n", gettid()); fclose(stdout); pause(); return unused; }
    NOINLINE void* spawn(void* unused) { usleep(1000); return unused; }
    int main(void) {
      pthread_t thread; pthread_create(&thread, 0, idle, 0);
      for (;;) { pthread_create(&thread, 0, spawn, 0); pthread_join(thread, 0); usleep(50000); }
    })");
  for (const char* target : {"-p $pid", "-t $tid"}) {
    const auto loaded = record(fmt::format(
        "rm -f ready; mkfifo ready; {} ./app > ready & pid=$!; trap 'kill $pid' EXIT; read tid < ready; sleep 0.2\n"
        "{} {} -d 1.5",
        user, recorder, target));
    const auto length = static_cast<double>(loaded.profile.origin.end_time - loaded.profile.origin.start_time);
    EXPECT_NEAR(static_cast<double>(waiting_under(loaded, whole_with("idle"))), length, length * 0.05) << target;
    if (target[1] == 't') {
      EXPECT_EQ(waiting_under(loaded, any_stack), waiting_under(loaded, has("idle")));
    }
  }
}

TEST_P(WaitsOf, AReadIntoAnUntouchedBufferHaveAWholeStack) {
  build(std::string(kSpans) + R"(
    NOINLINE void fill(int from) { char buffer[40000]; read(from, buffer, sizeof buffer); KEEP_FRAME(); }
    int main(void) { SPAN(fill, 0); })");
  const auto profile = record("sleep 1.5 | " + recorder + " -- ./app > spans");
  EXPECT_GE(covered(profile, "fill", "app", whole_with("main;fill")), 85);
}

TEST_F(Waits, ReportsAndExportsSwitchBetweenTheKindsOfTime) {
  const auto loaded = record("stipple record --wall -- waits 1 > spans");
  const uint64_t waiting = waiting_under(loaded, any_stack);
  uint64_t all = 0;
  for (const Sample& sample : loaded.samples) all += sample.period;
  const auto exported = [&](std::string_view flags) {
    return std::stoull(sandbox.output(fmt::format(
        "stipple export --to folded --weight period {} | awk '{{ s += $NF }} END {{ printf \"%.0f\", s }}'", flags)));
  };
  EXPECT_EQ(exported("--waiting"), waiting);
  EXPECT_EQ(exported("--on-cpu"), all - waiting);
  EXPECT_EQ(exported("--wall"), all);
  // Waits are cut at the edges of a range.
  EXPECT_EQ(exported("--waiting --time ,0.35") + exported("--waiting --time 0.35,"), waiting);
  EXPECT_NEAR(static_cast<double>(exported("--wall --thread partner --time 0.5,0.52")), 20e6, 2.1e6);

  EXPECT_THAT(sandbox.output("stipple report"), AllOf(HasSubstr("of cpu-clock"), HasSubstr("of waiting")));
  EXPECT_THAT(sandbox.output("stipple report --on-cpu"), Not(HasSubstr("of waiting")));
  EXPECT_THAT(sandbox.output("stipple report --wall --total"),
              AllOf(HasSubstr("of wall"), HasSubstr(" work\n"), HasSubstr(" nap\n"), Not(HasSubstr("the filters")),
                    HasSubstr("off the CPUs has a stack")));
  for (const char* format : {"stipple", "pprof", "perf-script"}) {
    sandbox.output(fmt::format("rm -f copy; stipple export --to {} -o copy", format));
    EXPECT_EQ(exported("--wall copy"), all) << format;
  }
}

TEST_F(Waits, WhatCannotBeDoneIsRefused) {
  EXPECT_THAT(sandbox.run("stipple record --wall -C 0 --dry-run").err, HasSubstr("--wall follows threads"));
  EXPECT_EQ(sandbox.run("stipple record --wall --whole-stacks -- true").status, 2);
  record("stipple record -- shares 0.1");
  for (const char* flag : {"--wall", "--waiting"}) {
    EXPECT_THAT(sandbox.run(fmt::format("stipple report {}", flag)).err, HasSubstr("has no waiting time"));
  }
  EXPECT_EQ(sandbox.run("stipple report --wall --waiting").status, 2);
}

TEST_F(Waits, OtherEventsGetATimerBesideThem) {
  const auto loaded = record("stipple record --wall -e page-faults -- waits 0.3");
  EXPECT_THAT(loaded.by_event(), AllOf(Contains(::testing::Key("cpu-clock")), Contains(::testing::Key("waiting"))));
}

}  // namespace
}  // namespace stipple::test
