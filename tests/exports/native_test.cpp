// callgrind and perf, read back by callgrind_annotate and perf.
#include "exports/fixtures.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using Weighting = ExportOptions::Weighting;

class CallgrindExport : public ExportTest {
 protected:
  void SetUp() override { SKIP_WITHOUT("callgrind_annotate"); }

  // The table of functions. Anything on standard error would be a line that it could not read.
  std::string annotate(const std::string& flags = "") const {
    return output("callgrind_annotate --threshold=100 --auto=no --show-percs=no " + flags + R"( out >table 2>warnings
cat warnings; sed '1,/file:function/d; /^-*$/d; s/^ *//; s/  */ /g; s/ \[[^ ]*\]$//' table | LC_ALL=C sort)");
  }
};

TEST_F(CallgrindExport, InclusiveCostsCountRecursionOnce) {
  write(plain_profile(), "callgrind");
  EXPECT_EQ(annotate("--inclusive=yes"), R"(10 ???:[thread app]
10 [app]:main
2 [app]:visit
2 [app]:walk
3 [kernel.kallsyms]:sys_write
3 [libc.so]:write
5 [app]:parse
)");
}

TEST_F(CallgrindExport, HasAColumnForEachEvent) {
  write(two_event_profile(), "callgrind");
  EXPECT_THAT(sandbox.read("out"), HasSubstr("events: cpu_clock page_faults\nsummary: 10 40\n"));
  EXPECT_THAT(annotate(),
              HasSubstr("0 40 [app]:touch\n2 0 [app]:walk\n3 0 [kernel.kallsyms]:sys_write\n5 0 [app]:parse"));
  write(two_event_profile(), "callgrind", {.weighting = Weighting::kSamples});
  EXPECT_THAT(annotate(), HasSubstr("0 2 [app]:touch\n"));
}

TEST_F(CallgrindExport, AnnotatesSourceLines) {
  write(inlined_profile(), "callgrind");
  EXPECT_THAT(output("seq -f 'line %g' 40 | tee helper.h >outer.c; callgrind_annotate out | tr -s ' '"),
              HasSubstr("4 (100.0%) line 34\n"));
  write(inlined_profile(), "callgrind", {.inlined_frames = false});
  EXPECT_THAT(output("callgrind_annotate out | tr -s ' '"), HasSubstr("4 (100.0%) line 12\n"));
}

TEST_F(CallgrindExport, AFunctionWithLinesInTwoFilesIsOne) {
  LoadedProfile made = two_file_profile();
  // Only the other file's lines are on this stack.
  made.samples[6].stack = made.profile.intern(Stack{made.stack("main"), made.profile[made.samples[6].stack].frame});
  write(made, "callgrind");
  EXPECT_THAT(annotate("--inclusive=yes"), HasSubstr("7 parse.c:parse\n"));
  EXPECT_THAT(output("seq -f 'line %g' 40 | tee body.inc >parse.c; callgrind_annotate out body.inc | tr -s ' '"),
              HasSubstr("4 (57.14%) line 21\n"));
}

TEST_F(CallgrindExport, TakesAnySource) {
  write(bare_profile(), "callgrind");
  EXPECT_EQ(annotate(), "1 ???:[all]\n2 ???:a\n7 ???:b\n");
  write(profile_of_names({"1 a", "(7) b", "c\nfn=d", " "}), "callgrind");
  EXPECT_EQ(
      annotate(),
      ". ???:[thread 1 a]\n1 [1 a]:(7) b [1 a]\n1 [1 a]:1 a [1 a]\n1 [1 a]:??? [1 a]\n1 [1 a]:c\\x0afn=d [1 a]\n");
}

class PerfExport : public ExportTest {
 protected:
  void SetUp() override { SKIP_WITHOUT("perf"); }

  std::string perf(const std::string& arguments) const {
    return output("HOME=$PWD perf " + arguments + R"( -i out | sed '/^#/d; s/^\s*//; s/\s*$//; /^$/d; s/\s\s*/ /g')");
  }
  std::string report(const std::string& fields) const {
    // Given this machine's kernel symbols, perf would move a made-up kernel to where they are.
    return perf("report --kallsyms /dev/null --stdio --no-children -g none -F " + fields);
  }
};

TEST_F(PerfExport, KeepsEventsThreadsTimesAndModules) {
  EXPECT_THAT(write(two_event_profile(), "perf"), Contains(HasSubstr("hardware details")));
  EXPECT_EQ(report("sample,period,comm,dso"), R"(7 7000000 app app
3 3000000 app [kernel.kallsyms]
2 40 worker app
)");
  EXPECT_THAT(perf("script --ns -F comm,pid,tid,cpu,time,period,event"),
              HasSubstr("app 100/100 [000] 1.009000000: 1000000 cpu-clock:\n"
                        "worker 100/101 [003] 2.000000010: 10 page-faults:\n"));
  EXPECT_THAT(output("perf report --header-only -i out"), HasSubstr("hostname : web1"));
}

TEST_F(PerfExport, MarkersReadBackAsMarkers) {
  output(
      "printf '[truncated];a 3\\n[exec] 1\\n[exit];a 2\\n[waiting, stack unknown] 4\\n' | stipple export --to perf -o "
      "out -");
  EXPECT_EQ(
      output("stipple report --json out | jq -c '[.events[0].rows[] | select(.module == \"\") | .function] | sort'"),
      R"(["[exec]","[exit]","[truncated]","[waiting, stack unknown]"])"
      "\n");
  EXPECT_EQ(output("stipple info --json out | jq -c '.counters | [.cut_by_producer, .unwound_stacks, "
                   ".unnamed_no_binary, .frames]'"),
            "[3,10,5,5]\n");
}

TEST_F(PerfExport, CallersBecomeReturnAddresses) {
  EXPECT_THAT(write(inlined_profile(), "perf"), Contains(HasSubstr("no inlined frames")));
  EXPECT_THAT(perf("script -F ip,dso"), testing::StartsWith("2010 (/bin/app)\n1005 (/bin/app)\n2010"));
}

TEST_F(PerfExport, FollowsARenamedThreadAndKeepsBuildIds) {
  LoadedProfile made = plain_profile();
  made.profile.append(Module{ModuleKind::kUser, "/bin/other", "0123456789abcdef"});
  made.samples[8].thread = made.samples[9].thread = made.profile.intern(Thread{100, 100, "renamed", "renamed"});
  write(made, "perf", {.weighting = Weighting::kSamples});
  EXPECT_EQ(report("period,comm"), "8 app\n2 renamed\n");
  EXPECT_EQ(perf("buildid-list"), "0123456789abcdef /bin/other\n");
}

TEST_F(PerfExport, KernelFramesKeepTheirNamesWhenTheKernelHasMoved) {
  LoadedProfile made;
  made.add_samples("main");
  Profile& profile = made.profile;
  const ModuleId kernel = profile.intern(Module{ModuleKind::kKernel, "[kernel.kallsyms]"});
  for (const auto& [name, start] : {std::pair{"do_syscall_64", 0xffffffff81001000}, {"vfs_read", 0xffffffff81002000}}) {
    const Frame frame{profile.intern(Function{kernel, name, FileOffset(start)}), FileOffset(start + 8)};
    made.samples[0].stack = profile.intern(Stack{made.samples[0].stack, profile.intern(frame)});
  }
  write(made, "perf");
  sandbox.write("moved", R"(ffffffff85000000 T _text
ffffffff85001000 T do_syscall_64
ffffffff85002000 T vfs_read
ffffffff85003000 T _etext
)");
  EXPECT_THAT(perf("script --kallsyms moved -F ip,sym"),
              testing::StartsWith("ffffffff81002008 vfs_read\nffffffff81001009 do_syscall_64\n"));
}

TEST_F(PerfExport, AddedUpRowsBecomeSingleSamples) {
  LoadedProfile made = bare_profile();
  made.samples[0].period = 100;
  EXPECT_THAT(write(made, "perf"), Contains(HasSubstr("no address for 2 functions")));
  EXPECT_EQ(report("sample,period,dso"), "7 100 [b]\n2 2 [a]\n1 1 [unknown]\n");
  made.samples[0].count = made.samples[0].period = 1'000'000'000'000;
  EXPECT_THAT(write(made, "perf"), Contains(HasSubstr("too many added-up samples")));
  EXPECT_THAT(report("period,dso"), HasSubstr("1000000000000 [b]\n"));
}

TEST_F(PerfExport, WhatIsTooLongForARecordIsCut) {
  LoadedProfile made = profile_of_names({std::string(70'000, 'x')});
  const FrameId frame = made.profile[made.samples[0].stack].frame;
  made.samples[0].stack = made.profile.intern_stack(std::vector(9000, frame));
  EXPECT_THAT(write(made, "perf"), Contains(HasSubstr("outer frames of 1 sample")));
  EXPECT_EQ(report("sample"), "1\n");
}

TEST_F(PerfExport, PerfNamesARecordingAsStippleDoes) {
  const Outcome recorded = sandbox.run("stipple record -q -- shares 0.3");
  if (recorded.status != 0) GTEST_SKIP() << "cannot record here: " << recorded.err;
  output("stipple export --to perf | cat >out");
  const std::string ours = output(R"(stipple export --to folded --no-inline --weight samples --module shares |
      awk '{ n = split($1, frames, ";"); sum[frames[n]] += $2 } END { for (f in sum) print sum[f], "[.]", f }' |
      sort -rn | head -2)");
  EXPECT_THAT(ours, Not(testing::IsEmpty()));
  EXPECT_THAT(report("sample,sym --dsos shares"), HasSubstr(ours));
  EXPECT_THAT(perf("script -F ip,sym"), HasSubstr(" main\n"));
}

}  // namespace
}  // namespace stipple::test
