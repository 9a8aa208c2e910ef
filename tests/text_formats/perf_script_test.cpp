#include <fmt/core.h>

#include "base/text.h"
#include "text_formats/fixture.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class PerfScript : public FormatTest {};

TEST_F(PerfScript, HeadingsOfEveryShape) {
  const std::pair<std::string, std::string> kHeadings[] = {
      {"app 12 cycles:", "app|-1|12|-1|0|1|cycles"},
      {"app 12 500 cycles:u:", "app|-1|12|-1|0|500|cycles:u"},
      {"app 11/12", "app|11|12|-1|0|1|samples"},
      {"app 12 3.5:", "app|-1|12|-1|3500000000|1|samples"},
      {"app cycles:", "app|-1|-1|-1|0|1|cycles"},
      {"GC Thread 3 11/12 [002] 3.000000007: 500 cpu/event=0x3c/:",
       "GC Thread 3|11|12|2|3000000007|500|cpu/event=0x3c/"},
      {"kworker/0:1 12 [000] 3.5: sched:sched_switch: prev_pid=12",
       "kworker/0:1|-1|12|0|3500000000|1|sched:sched_switch"},
      {":-1 -1/-1 [-01] 3.5: 7 cycles:", "|-1|-1|-1|3500000000|7|cycles"},
      {"worker 1 14822", "worker 1|-1|14822|-1|0|1|samples"},
      {"worker 1    12     250000 cycles:", "worker 1|-1|12|-1|0|250000|cycles"},
      {"swapper       0/0           250000 cycles:", "swapper|0|0|-1|0|250000|cycles"},
      {"swapper       0/0           250000", "swapper|0|0|-1|0|250000|samples"},
      {"app     250000 cycles:", "app|-1|-1|-1|0|250000|cycles"},
      {"app 12 [001] K      3.5: 7 cycles:", "app|-1|12|1|3500000000|7|cycles"},
      {"job 1.5: io 11/12 [000] 3.500000: 7 cycles:", "job 1.5: io|11|12|0|3500000000|7|cycles"},
      {"job 1.5: io 12 cycles:", "job 1.5: io|-1|12|-1|0|1|cycles"},
      {"a 12 1.5: b 13 3.500000:", "a 12 1.5: b|-1|13|-1|3500000000|1|samples"},
      {"a 12 1.5: b: 13 3.500000: 7 cycles:", "a 12 1.5: b:|-1|13|-1|3500000000|7|cycles"},
      {"app 12 3.500000: log: at 5 1.500000: done:", "app|-1|12|-1|3500000000|1|log"},
      {"PERF_RECORD_X 12 3.500000: 7 cycles:", "PERF_RECORD_X|-1|12|-1|3500000000|7|cycles"},
      {"PERF_RECORD_X 12 cycles:", "PERF_RECORD_X|-1|12|-1|0|1|cycles"},
      {"#1 11/12 3.5:", "#1|11|12|-1|3500000000|1|samples"},
      {"#1 12 3.5: 7 cycles:", "#1|-1|12|-1|3500000000|7|cycles"},
  };
  for (const auto& [heading, expected] : kHeadings) {
    const LoadedProfile loaded = load(fmt::format("{0} \n\t 1130 main (/a)\n\n{0} \n\t 1130 main (/a)\n", heading));
    ASSERT_EQ(loaded.by_stack(), (Counts{{"main", 2}})) << heading;
    const Sample& sample = loaded.samples.back();
    const Thread& thread = loaded.profile[sample.thread];
    EXPECT_EQ(fmt::format("{}|{}|{}|{}|{}|{}|{}", thread.name, thread.pid, thread.tid, static_cast<int32_t>(sample.cpu),
                          sample.time, sample.period, loaded.profile[sample.event].name),
              expected);
  }
}

TEST_F(PerfScript, WithoutThreadIdsANumberIsPartOfTheName) {
  for (const char* fields : {" cycles:", "     250000 cycles:", "  3.500000:"}) {
    const LoadedProfile loaded = load(
        fmt::format("worker 1{0}\n\t 10 light (/a)\n\napp{0}\n\t 20 heavy (/a)\n\napp{0}\n\t 20 heavy (/a)\n", fields));
    EXPECT_EQ(exported(loaded, "folded", {.weighting = ExportOptions::Weighting::kSamples}),
              "app;heavy 2\nworker 1;light 1\n");
    EXPECT_EQ(notes(loaded), "") << fields;
  }
}

TEST_F(PerfScript, FramesOfEveryShape) {
  const LoadedProfile loaded = load(
      "cc1 12 3.5: 1 cycles: \n"
      "\t 1145 inner+0x1c\n  a.h:1 (inlined)\n"
      "\t 1145 _Z5outerv+0x1c (/tmp/a (deleted))\n  a.c:2\n"
      "\t 2000 alias+0x84 (inlined)\n"
      "\t 3000 [unknown] (/lib/libc.so.6)\n  libc.so.6[3000]\n"
      "\t 7f00 LA;::run->LB;::step (/tmp/perf-12.map)\n"
      "\t 4000 call(void (*)(int)) (/opt/a (old)/b)\n  ??:0\n");
  EXPECT_EQ(folded(loaded),
            "cc1;call(void (*)(int));LA:::run;LB:::step_[i];libc.so.6+0x3000;alias;outer();inner_[i] 1\n");
  EXPECT_THAT(details(loaded).begin()->first, HasSubstr("inner named=true inlined=true a.h:1 /tmp/a kind=0 0x1145"));
  EXPECT_THAT(details(loaded).begin()->first, HasSubstr(" /opt/a (old)/b "));
  EXPECT_EQ(notes(loaded), "");
}

TEST_F(PerfScript, SamplesWithoutCallChainsAndOtherRecords) {
  const LoadedProfile loaded = load(
      "              dd 12 3.1: PERF_RECORD_COMM exec: dd:12/12\n"
      "              dd 12 3.2:          1 cycles:      7fa68b1f2d84 read+0x4 (/lib/libc.so.6)\n"
      "   PERF_RECORD_X 13 3.2: PERF_RECORD_COMM: PERF_RECORD_X:13/13\n"
      "              dd 12 3.3: PERF_RECORD_LOST lost 40\n"
      "              dd 12 3.4:          1 cycles:     7ffc00000010     7fa68b1f2d99 write (/lib/libc.so.6)\n"
      "              dd 12 3.5: block:rq_issue: 8 R 4096 ()x\n");
  EXPECT_EQ(loaded.by_stack(), (Counts{{"read", 1}, {"write", 1}, {"", 1}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kLostByProducer], 40);
  EXPECT_EQ(notes(loaded), "");
}

TEST_F(PerfScript, AStackThatTheFileCutsIsMarked) {
  const std::string start = "app 12 3.5: 1 cycles: \n\t 1130 leaf (/a)\n";
  const LoadedProfile loaded = load(start + "\t 1150 cal");
  EXPECT_EQ(folded(loaded), "app;[truncated];leaf 1\n");
  EXPECT_THAT(notes(loaded), HasSubstr(fmt::format("offset {}:", start.size())));
}

TEST_F(PerfScript, WritesWhatItReadsBack) {
  const LoadedProfile original = varied();
  const std::string text = exported(original, "perf-script");
  EXPECT_THAT(text, testing::StartsWith("app     7/7     [001]     5.000000001:    1000000 cpu-clock: \n"
                                        "\t            1120 sum(int, int)+0x20 (inlined)\n  sum.h:3\n"
                                        "\t            1120 main+0x20 (/opt/my app (new)/app)\n  app.c:12\n\n"));
  const LoadedProfile loaded = load(text);
  EXPECT_EQ(details(loaded), details(original));
  EXPECT_EQ(exported(loaded, "perf-script"), text);
  EXPECT_THAT(exported(original, "perf-script", {.inlined_frames = false}), Not(HasSubstr("sum")));
  EXPECT_THAT(exported(original, "perf-script", {.weighting = ExportOptions::Weighting::kSamples}),
              HasSubstr(":          1 cpu-clock:"));
}

TEST_F(PerfScript, RepeatsASummedRowUnlessItIsHuge) {
  const LoadedProfile small = load("a;b 3\n");
  EXPECT_EQ(load(exported(small, "perf-script")).samples.size(), 3);
  LoadedProfile hot = load("a;b 20000\n");
  hot.samples[0].period *= 100;
  EXPECT_EQ(load(exported(hot, "perf-script")).samples.size(), 20'000);
  const LoadedProfile huge = load("a;b 5000000000\n");
  EXPECT_THAT(huge.write("perf-script", box.path("huge")), testing::ElementsAre(HasSubstr("too many to repeat")));
  EXPECT_EQ(LoadedProfile::read(box.path("huge")).samples.at(0).period, 5'000'000'000);
}

TEST_F(PerfScript, KnowsAKernelModuleByItsBrackets) {
  EXPECT_EQ(
      folded("app 1 1.0: 1 cycles:\n\t 1f6e0 run ([kvm_amd])\n\t 9a0 time ([vdso])\n\t 10 jit ([JIT app cache])\n"),
      "app;jit;time;run_[k] 1\n");
}

TEST_F(PerfScript, ReadsWhatPerfPrintsWithAnyFields) {
  if (box.run("perf record -q -e cpu-clock:u -F 200 --call-graph dwarf -o perf.data shares 0.2").status != 0) {
    GTEST_SKIP() << "perf cannot record here";
  }
  const uint64_t samples = parse_number<uint64_t>(trim(box.output("perf script -G -F tid | wc -l"))).value();
  ASSERT_GT(samples, 0);
  const std::string expected = folded(box.output("perf script --no-inline"));
  for (const char* flags : {"", "--header", "--ns -F +pid", "-F comm,tid,ip,sym,dso", "-F -period,-symoff",
                            "--show-mmap-events --show-task-events"}) {
    const LoadedProfile loaded = load(box.output(fmt::format("perf script --no-inline {}", flags)));
    EXPECT_EQ(loaded.sample_count(), samples) << flags;
    EXPECT_EQ(folded(loaded), expected) << flags;
    EXPECT_EQ(notes(loaded), "") << flags;
  }
  EXPECT_EQ(load(box.output("perf script -G")).sample_count(), samples);
}

TEST_F(PerfScript, FieldsAroundTheFramesChangeNothing) {
  if (box.run(R"sh(cp "$(command -v shares)" 'worker 1'
      perf record -q -e cpu-clock:u -F 200 -g -d -W --user-regs --code-page-size -o perf.data './worker 1' 0.2)sh")
          .status != 0) {
    GTEST_SKIP() << "perf cannot record here";
  }
  for (const char* chains : {"", "-G"}) {
    const auto script = [&](const char* fields) {
      return load(box.output(fmt::format("perf script --no-inline {} -F {}", chains, fields)));
    };
    const LoadedProfile expected = script("+period");
    ASSERT_THAT(folded(expected), testing::StartsWith("worker 1;"));
    for (const char* fields : {"comm,tid,ip,sym,dso", "comm,tid,period,ip,sym,dso", "+misc", "+addr,+data_src,+weight",
                               "+uregs", "+insn,+insnlen", "+code_page_size"}) {
      const LoadedProfile loaded = script(fields);
      EXPECT_EQ(folded(loaded), folded(expected)) << chains << fields;
      EXPECT_EQ(notes(loaded), "") << chains << fields;
    }
    for (const char* fields : {"tid,ip,sym,dso", "event,ip,sym,dso"}) {
      EXPECT_EQ(script(fields).by_stack(), expected.by_stack()) << chains << fields;
    }
  }
}

TEST_F(PerfScript, FiltersDoWithTheFieldsThatAreThere) {
  box.write("text", "swapper 0 3.1: 1 cycles:\n\t 10 rest (/a)\n\napp 12 3.2: 1 cycles:\n\t 20 work (/a)\n");
  EXPECT_EQ(box.output("stipple export --to folded --no-idle text"), "app;work 1\n");
  EXPECT_THAT(box.run("stipple report --cpu 0 text").err, HasSubstr("--cpu leaves out 2 samples without a CPU number"));
}

}  // namespace
}  // namespace stipple::test
