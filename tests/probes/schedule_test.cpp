#include <gmock/gmock.h>

#include "base/clock.h"
#include "probes/program.h"
#include "script_run.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;

constexpr const char* kPrintCounts = R"( END { printa("%s=%@d ", @); })";

LoadedProfile seconds_of_samples(uint64_t seconds) {
  LoadedProfile recording;
  recording.add_samples("main;work", 1000 * seconds);
  recording.profile.origin = {kSecond, kSecond + seconds * kSecond};
  return recording;
}

TEST(Schedule, EverySuffixHasItsInterval) {
  const std::vector<std::pair<std::string, uint64_t>> cases{
      {"97", 10'309'278},     {"5000Hz", 200'000},       {"200000ns", 200'000},   {"0200000NSEC", 200'000},
      {"200us", 200'000},     {"300usec", 300'000},      {"2ms", 2'000'000},      {"2msec", 2'000'000},
      {"1s", kSecond},        {"2sec", 2 * kSecond},     {"1m", 60 * kSecond},    {"2min", 120 * kSecond},
      {"1h", 3600 * kSecond}, {"1hour", 3600 * kSecond}, {"1d", 86400 * kSecond}, {"1day", 86400 * kSecond}};
  for (const auto& [rate, interval] : cases) {
    for (const char* prefix : {"profile-", "profile:::tick-"}) {
      std::vector<probes::Probe> known = probes::default_probes();
      const size_t found = probes::match_probes(prefix + rate, {}, known).at(0);
      EXPECT_EQ(known[found].interval, interval) << prefix << rate;
    }
  }
}

TEST(Schedule, SeveralRatesRunAtOnce) {
  EXPECT_EQ(run_script(std::string("profile-1000, profile-997, profile-100, profile-1s, tick-10ms, tick-3, tick-1m") +
                           "{ @[probename] = count(); }" + kPrintCounts,
                       seconds_of_samples(10))
                .out,
            "profile-1s=10 tick-3=30 profile-100=1000 tick-10ms=1000 profile-997=9970 profile-1000=10000 \n");
}

TEST(Schedule, ARateAboveTheRecordedOneIsRefused) {
  EXPECT_EQ(refusal_of("profile-1001 {}", seconds_of_samples(1)),
            "profile-1001 is faster than the recording: the limit is its own rate, 1000 Hz");
  EXPECT_EQ(refusal_of("tick-5000 {}", seconds_of_samples(1)), "accepted");
}

TEST(Schedule, ARateAboveThatOfLaterSamplesIsReported) {
  LoadedProfile recording = seconds_of_samples(1);
  for (Sample& sample : std::span(recording.samples).last(100)) sample.period *= 10;
  const ScriptRun run = run_script("profile-1000, profile-100 { n++; } END { trace(n); }", recording);
  EXPECT_EQ(run.out, "2090\n");
  EXPECT_EQ(run.warnings,
            "profile-1000 is faster than part of the recording, so 900 of its 1,900 firings repeated a sample\n");
}

TEST(Schedule, CpusThatTakeTurnsFireEvenly) {
  LoadedProfile recording = seconds_of_samples(1);
  for (size_t i = 0; i < recording.samples.size(); ++i) recording.samples[i].cpu = i % 2;
  const std::string script = std::string("profile-500 { @[lltostr(cpu)] = count(); }") + kPrintCounts;
  EXPECT_EQ(run_script(script, recording).out, "0=250 1=250 \n");
  EXPECT_EQ(run_script("#pragma D option cpu=1\n" + script, recording).out, "1=250 \n");
}

TEST(Schedule, TheOptionCpuWarnsWhereItCannotChoose) {
  LoadedProfile recording = seconds_of_samples(1);
  const auto warnings = [&](uint32_t cpu) {
    for (Sample& sample : recording.samples) sample.cpu = cpu;
    recording.samples.front().cpu = 0;
    return run_script("#pragma D option cpu=1\nprofile-500 { n++ }", recording).warnings;
  };
  EXPECT_EQ(warnings(1), "");
  EXPECT_EQ(warnings(0), "the option cpu=1 passed over 1,000 samples of other CPUs, and found none of its own\n");
  EXPECT_THAT(warnings(kUnknownCpu), ::testing::HasSubstr("passed over 999 samples without a CPU number\n"));
}

TEST(Schedule, TicksKeepTheirDeadlinesThroughGapsAndComeBeforeLaterSamples) {
  LoadedProfile recording = seconds_of_samples(1);
  recording.samples.resize(2);
  recording.samples[0].time = kSecond + 450 * kMillisecond;
  recording.samples[1].time = kSecond + 799 * kMillisecond;
  EXPECT_EQ(run_script(R"(BEGIN { start = timestamp; } profile-1000 { printf("sample "); }
                          tick-200ms { printf("%d:%a:%d:%d ", (timestamp - start) / 1000, arg0 | arg1, pid, arg2); })",
                       recording)
                .out,
            "200000:0xffffffffffffffff:-1:0 400000:0xffffffffffffffff:-1:0 sample 600000:app`work+0x4:100:0 sample "
            "800000:app`work+0x4:100:0 1000000:app`work+0x4:100:0 \n");
}

TEST(Schedule, NothingFiresAfterExitButEnd) {
  const ScriptRun run = run_script(R"(BEGIN { start = timestamp; } profile-1000 { n++; } tick-100ms { exit(7); }
                                      tick-100ms { trace("late"); }
                                      END { printf("%d %d", n, (timestamp - start) / 1000000); })",
                                   seconds_of_samples(1));
  EXPECT_EQ(run.out, "100 100\n");
  EXPECT_EQ(run.status, 7);
}

TEST(Schedule, AThreadsTimeIsThatOfItsSamples) {
  EXPECT_EQ(run_script("profile-2 { trace(vtimestamp / 1000000); }", seconds_of_samples(1)).out, "5001000\n");
}

TEST(Schedule, TheStatedRateCountsWhereEveryPeriodIsOne) {
  LoadedProfile recording = seconds_of_samples(1);
  for (Sample& sample : recording.samples) sample.period = 1;
  EXPECT_EQ(run_script(R"(profile-100 { @ = count(); } END { printa("%@d", @); })", recording).out, "100\n");
}

TEST(Schedule, PeriodsCountAndNotTheStatedRate) {
  LoadedProfile recording = seconds_of_samples(1);
  for (Sample& sample : std::span(recording.samples).last(250)) {
    sample.stack = recording.stack("main;deep");
    sample.period *= 3;
  }
  const ScriptRun run = run_script(R"(profile-100 { @[ufunc(arg1)] = count(); time = vtimestamp; }
                                      END { printa("%A=%@d ", @); trace(time / 1000000); })",
                                   recording);
  EXPECT_EQ(run.out, "app`deep=75 app`work=75 1500\n");
  EXPECT_EQ(run.warnings, "");
}

TEST(Schedule, WithoutARateOrTimesEachSampleFiresOnce) {
  LoadedProfile recording;
  recording.profile.append(Event{"samples"});
  recording.add(
      {.count = 1'000'000'000'000, .stack = recording.stack("a"), .thread = recording.profile.intern(Thread{})});
  const ScriptRun run =
      run_script(std::string("profile-97, tick-1s { @[probename] = count(); }") + kPrintCounts, recording);
  EXPECT_EQ(run.out, "profile-97=1000000000000 \n");
  EXPECT_THAT(run.warnings, ::testing::AllOf(HasSubstr("once for each sample"), HasSubstr("no timestamps")));
  recording.samples[0].count = 3;
  EXPECT_EQ(run_script("profile-97 { trace(++n); }", recording).out, "123\n");
}

TEST(Schedule, ProfileProbesFollowTheTimerAndSaySo) {
  LoadedProfile recording = seconds_of_samples(1);
  const EventId faults = recording.profile.append(Event{"page-faults"});
  for (size_t i = 0; i < 100; ++i) recording.samples[i].event = faults;
  const ScriptRun run = run_script("profile-1000 { n++; } END { trace(n); }", recording);
  EXPECT_EQ(run.out, "900\n");
  EXPECT_THAT(run.warnings, HasSubstr("followed cpu-clock, and passed over 100 samples"));
}

TEST(Schedule, AWildTimestampIsAnErrorAndNoEndlessLoop) {
  LoadedProfile recording = seconds_of_samples(1);
  recording.samples.back().time = UINT64_MAX / 4;
  EXPECT_THAT(refusal_of("tick-1ms { n++; }", recording), HasSubstr("the time jumps"));
}

}  // namespace
}  // namespace stipple::test
