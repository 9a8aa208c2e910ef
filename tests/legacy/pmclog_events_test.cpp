// The names of a log's events, and the logs that Stipple writes.
#include "legacy/log_builder.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr uint32_t kIsIndex = 0x200;

class PmclogEvents : public testing::Test {
 protected:
  PmclogEvents() {
    sandbox_.write("events/arch/x86/mapfile.csv",
                   "Family-model,Version,Filename,EventType\r\n# GenuineIntel-6-4D,v1,other,core\r\n\r\n"
                   "GenuineIntel-6-4,v1,other,core\r\nGenuineIntel-6-(37|4D),v13,silvermont,core\r\n");
    sandbox_.write("events/arch/x86/silvermont/pipeline.json", R"([{"EventName": "CPU_CLK_UNHALTED.CORE_P"}])");
    sandbox_.write("events/arch/x86/silvermont/cache.json",
                   R"([{"EventName": "L2.MISS"}, {"MetricName": "IPC"}, {"ArchStdEvent": "L1D_CACHE"}])");
    sandbox_.write("events/arch/x86/silvermont/README", "no events");
  }

  std::string name(uint32_t version, uint32_t code, uint32_t flags = 0) {
    const LoadedProfile loaded = Log({version}).allocate(code, flags).sample(1, {1}).read(options_);
    notes_ = loaded.profile.quality.notes();
    return loaded.profile[loaded.samples.at(0).event].name;
  }

  Sandbox sandbox_;
  ReadOptions options_{.pmu_events = sandbox_.path("events")};
  std::vector<std::string> notes_;
};

TEST_F(PmclogEvents, WithoutAFlagTheRangeDecides) {
  EXPECT_EQ(name(9, 0), "l2.miss");
  EXPECT_EQ(name(9, 2), "l1d_cache");
  EXPECT_EQ(name(9, 3), "cpu_clk_unhalted.core_p");
  EXPECT_THAT(notes_, Not(has_note("--event-name")));
  EXPECT_EQ(name(9, 0x1000), "TSC");
  EXPECT_EQ(name(9, 0x1000, kIsIndex), "TSC");
  EXPECT_EQ(name(9, 0x2001), "pmc:0x2001");
  EXPECT_EQ(name(9, 0x20fff), "pmc:0x20fff");
  EXPECT_EQ(name(9, 0x21000), "unknown:0x21000");
  EXPECT_THAT(notes_, has_note("--event-name 0x21000=NAME"));
}

TEST_F(PmclogEvents, TheFlagOverridesTheRange) {
  EXPECT_EQ(name(10, 3, kIsIndex), "cpu_clk_unhalted.core_p");
  EXPECT_EQ(name(10, 0x1000, kIsIndex), "pmu:0x1000");
  EXPECT_EQ(name(10, 3), "unknown:0x3");
  EXPECT_EQ(name(10, 0x10002), "CPU_CLK_UNHALTED_REF");
}

TEST_F(PmclogEvents, NoIndexLeavesItsTable) {
  for (const uint32_t index : {1U, 4U, 0xfffU, UINT32_MAX}) {
    EXPECT_THAT(name(10, index, kIsIndex), testing::StartsWith("pmu:0x"));
    EXPECT_THAT(notes_, has_note("have no event there"));
  }
  EXPECT_EQ(name(3, 0), "pmu:0x0");
  EXPECT_THAT(notes_, has_note("none for the CPU ''"));
  options_.pmu_events.clear();
  EXPECT_EQ(name(9, 0), "pmu:0x0");
  EXPECT_THAT(notes_, has_note("--pmu-events"));
}

TEST_F(PmclogEvents, TheTablesMayBeNamedAtAnyLevel) {
  for (const char* level : {"events/arch", "events/arch/x86"}) {
    options_.pmu_events = sandbox_.path(level);
    EXPECT_EQ(name(9, 0), "l2.miss");
  }
}

TEST_F(PmclogEvents, TablesThatWouldGiveWrongNamesAreRefused) {
  const std::string log = sandbox_.write("log", Log({9}).allocate(3).sample(1, {1}).bytes);
  EXPECT_THAT(read_error(log, {.pmu_events = sandbox_.path("nowhere")}), HasSubstr("holds no mapfile.csv"));
  sandbox_.write("events/arch/x86/silvermont/memory.json", "[{");
  EXPECT_THAT(read_error(log, options_), HasSubstr("memory.json is not a list of events"));
  sandbox_.write("events/jevents.py", "");
  EXPECT_THAT(read_error(log, options_), HasSubstr("Linux's tables"));
}

TEST_F(PmclogEvents, TheUserMayNameACode) {
  sandbox_.write("log", Log().allocate(106, kIsIndex).sample(1, {1}).sample(1, {1}, 1, 0x999).bytes);
  for (const std::string code : {"106", "0x6a", "pmu:0x6a"}) {
    const std::string info =
        sandbox_.output("gzip < log | stipple info - --event-name 7=x --event-name " + code + "=a=b");
    EXPECT_THAT(info, HasSubstr("1 sample of a=b"));
    EXPECT_THAT(info, HasSubstr("1 sample of counter:0x999"));
    EXPECT_THAT(info, HasSubstr("the name x was not used"));
  }
  EXPECT_EQ(sandbox_.run("stipple info log --event-name cycles").status, 2);
}

TEST(PmclogNamedEvents, AreReadWithOrWithoutARate) {
  Log log;
  // The rate's bytes, " N", would pass for a name.
  log.allocate_named("LOCK.FAILED", true, 1).allocate_named("TSC", false, 2).allocate_named("LOCK.FAILED", true, 3);
  const LoadedProfile loaded = log.sample(1, {1}, 1, 1).sample(1, {1}, 1, 2).sample(1, {1}, 1, 3).read();
  EXPECT_EQ(loaded.by_event(), (Counts{{"LOCK.FAILED", 2}, {"TSC", 1}}));
  EXPECT_EQ(loaded.profile.events().size(), 2);
  EXPECT_EQ(loaded.samples[0].period, 20000);
  EXPECT_EQ(loaded.samples[1].period, 1);
}

TEST(PmclogWriter, KeepsStacksThreadsTimesAndEvents) {
  const Sandbox sandbox;
  const std::string program = link_program(sandbox, "app");
  LoadedProfile original;
  Profile& profile = original.profile;
  const std::string build_id = sandbox.output("readelf -n app | awk '/Build ID/ { printf $3 }'");
  const auto frame = [&](const Module& module, const char* name, uint64_t offset) {
    return profile.intern(Frame{profile.intern(Function{profile.intern(module), name}), FileOffset(offset)});
  };
  const Module app{ModuleKind::kUser, program, build_id};
  const StackId stack = profile.intern_stack(
      std::vector{frame({ModuleKind::kKernel, "[kernel.kallsyms]"}, "schedule", 0xffffffff81000010),
                  frame(app, "second", 0x1100), frame(app, "first", 0x10ff), profile.intern(Marker::kTruncated)});
  const Thread before{5, 6, "before", "app"};
  const Thread after{5, 6, "after", "app"};
  const EventId cycles = profile.append(Event{"cycles"});
  const EventId faults = profile.append(Event{"faults"});
  original.add({.time = 900, .period = 7, .stack = stack, .thread = profile.intern(after), .event = faults, .cpu = 2});
  original.add({.time = 500, .count = 2, .stack = stack, .thread = profile.intern(before), .event = cycles, .cpu = 1});

  const auto notes = original.write("pmclog", sandbox.path("log"));
  EXPECT_THAT(notes, testing::AllOf(has_note("periods"), has_note("[truncated]"), Not(has_note("wrong names"))));
  const std::string kallsyms = sandbox.write("kallsyms", "ffffffff81000000 T schedule\n");
  const LoadedProfile copy = LoadedProfile::read(sandbox.path("log"), {.sysroot = "/", .kallsyms = kallsyms});
  EXPECT_EQ(copy.by_stack(), (Counts{{"first;second;schedule", 3}}));
  EXPECT_EQ(copy.by_event(), (Counts{{"cycles", 2}, {"faults", 1}}));
  const auto facts = [&](const Sample& sample) {
    return std::tuple(sample.time, sample.cpu, copy.profile[sample.thread]);
  };
  EXPECT_EQ(facts(copy.samples.front()), std::tuple(500, 1, before));
  EXPECT_EQ(facts(copy.samples.back()), std::tuple(900, 2, after));
}

TEST(PmclogWriter, SaysWhatItCuts) {
  const Sandbox sandbox;
  LoadedProfile original;
  std::string frames = "main";
  for (int i = 0; i < 600; ++i) frames += ";again";
  original.add_samples(frames, 2);
  EXPECT_THAT(original.write("pmclog", sandbox.path("log")),
              testing::AllOf(has_note("2 samples are cut to their 512"), has_note("/bin/app is not known")));
  EXPECT_EQ(LoadedProfile::read(sandbox.path("log")).profile.quality[Counter::kFrames], 2 * 512);

  LoadedProfile().write("pmclog", sandbox.path("empty"));
  EXPECT_EQ(LoadedProfile::read(sandbox.path("empty")).sample_count(), 0);
}

}  // namespace
}  // namespace stipple::test
