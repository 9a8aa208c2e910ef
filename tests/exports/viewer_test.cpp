// svg, speedscope and firefox: the formats that are opened in a browser.
#include "exports/fixtures.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Weighting = ExportOptions::Weighting;

class SvgExport : public ExportTest {
 protected:
  // What the picture says where its script does not run.
  std::string static_boxes() const {
    return output("xmllint --xpath '//*[@id=\"boxes\"]/*/*[local-name()=\"title\"]/text()' out");
  }
  std::string browse(const std::string& steps) const { return output("cp out out.svg; browse svg out.svg " + steps); }
};

#define SKIP_WITHOUT_BROWSER() \
  SKIP_WITHOUT("chromium");    \
  SKIP_WITHOUT("playwright-core")

TEST_F(SvgExport, IsAPictureWithoutItsScript) {
  SKIP_WITHOUT("xmllint");
  write(plain_profile(), "svg");
  EXPECT_EQ(static_boxes(), R"(all: 10 samples, 100.00%
app (thread): 10 samples, 100.00%
main (app): 10 samples, 100.00%
parse (app): 5 samples, 50.00%
walk (app): 2 samples, 20.00%
visit (app): 2 samples, 20.00%
walk (app): 2 samples, 20.00%
write (libc.so): 3 samples, 30.00%
sys_write ([kernel.kallsyms]): 3 samples, 30.00%
)");
  write(bare_profile(), "svg");
  EXPECT_EQ(static_boxes(),
            "all: 10 samples, 100.00%\n[unknown]: 1 sample, 10.00%\na: 9 samples, 90.00%\nb: 7 samples, 70.00%\n");
  write(LoadedProfile(), "svg");
  EXPECT_EQ(output("xmllint --xpath 'string(//*[@id=\"summary\"])' out"), "No samples\n");
}

TEST_F(SvgExport, HonoursTheOptions) {
  SKIP_WITHOUT("xmllint");
  write(inlined_profile(), "svg", {.weighting = Weighting::kPeriod});
  EXPECT_THAT(static_boxes(), HasSubstr("helper (app, inlined): 4,000,000 nanoseconds"));
  write(inlined_profile(), "svg", {.inlined_frames = false});
  EXPECT_THAT(static_boxes(), Not(HasSubstr("helper")));
}

TEST_F(SvgExport, SaysWhenBoxesAreTooNarrowToKeep) {
  LoadedProfile made = bare_profile();
  made.samples[1].count = made.samples[1].period = 1'000'000;
  EXPECT_THAT(write(made, "svg"), Contains(HasSubstr("leaves out 2 frames narrower than 1/50,000")));
}

TEST_F(SvgExport, ZoomsAndSearches) {
  SKIP_WITHOUT_BROWSER();
  LoadedProfile made = plain_profile();
  made.add_samples("main;idle", 990);
  made.add_samples("main;walk;operator()", 20);
  write(made, "svg");
  // visit is too narrow for a name until its caller fills the width, and walk counts once though it recurses.
  EXPECT_EQ(browse("click=walk press=/ 'type=^WALK$' hover=visit"), R"(0+100 all: 1,020 samples, 100.00% caller
0+100 app (thread): 1,020 samples, 100.00% caller
0+100 main (app): 1,020 samples, 100.00% caller
0+100 walk (app): 22 samples, 2.16% match
0+91 operator() (app): 20 samples, 1.96%
91+9 visit (app): 2 samples, 0.20%
91+9 walk (app): 2 samples, 0.20% match
matched: Matched 2.16% of all, 100.00% of this view
status: 2 samples, 0.20%: visit (app)
)");
  EXPECT_THAT(browse("click=walk find=main"), StartsWith("main: Matched 100.00% of all, 100.00% of this view\n"));
  const std::string reset = browse("click=walk press=Escape press=/ 'type=operator('");
  EXPECT_THAT(reset, HasSubstr("0+97 idle (app)"));
  EXPECT_THAT(reset, HasSubstr("matched: Matched 1.96%\n"));
}

TEST_F(SvgExport, ASearchCountsTheBoxesThatAreTooNarrowToKeep) {
  SKIP_WITHOUT_BROWSER();
  LoadedProfile made;
  for (const auto& [stack, count] : {std::pair{"main;idle;leaf", 100'000U}, {"main;idle", 890'000U}}) {
    made.add_samples(stack, 1);
    made.samples.back().count = count;
    made.samples.back().period *= count;
  }
  for (int i = 0; i < 10'000; ++i) {
    made.add_samples("main;wide;f" + std::to_string(i) + (i % 2 == 0 ? ";leaf;leaf" : ";other"), 1);
  }
  write(made, "svg");
  EXPECT_THAT(browse("find=leaf find=other 'find=leaf|other' 'find=wide|other' find=absent click=idle find=other"),
              StartsWith(R"(leaf: Matched 10.50%
other: Matched 0.50%
leaf|other: Matched 10.50% to 11.00%: some boxes are too narrow to search
wide|other: Matched 1.00%
absent: Matched 0.00%
other: Matched 0.50% of all, 0.00% of this view
)"));
}

TEST_F(SvgExport, ASearchIsTextBeforeItIsAPattern) {
  SKIP_WITHOUT_BROWSER();
  write(profile_of_names({"main", "[truncated]", "operator||", "operator new", "a.b", "a_b", "f(int*)", "fint"}),
        "svg");
  EXPECT_THAT(browse("'find=[truncated]' 'find=[unknown]' 'find=operator||' 'find=x||' 'find=operator()' find=a.b "
                     "'find=f(int*)' 'find=^a.b$' 'find=new|fint' 'find=[x-z]|[_]' 'find=(int\\*\\))'"),
              StartsWith(R"([truncated]: Matched 12.50%
[unknown]: Matched 0.00%
operator||: Matched 12.50%
x||: Matched 0.00%
operator(): Matched 0.00%
a.b: Matched 12.50%
f(int*): Matched 12.50%
^a.b$: Matched 25.00%
new|fint: Matched 25.00%
[x-z]|[_]: Matched 12.50%
(int\*\)): Matched 12.50%
)"));
}

TEST_F(SvgExport, NamesStayText) {
  SKIP_WITHOUT("xmllint");
  write(hostile_profile(), "svg");
  EXPECT_EQ(output("xmllint --xpath 'count(//*[local-name()=\"script\"])' out"), "1\n");
  SKIP_WITHOUT_BROWSER();
  const std::string seen = browse("'hover==1+1'");
  EXPECT_THAT(seen, HasSubstr("0+100 ]]></script><script>alert(1)</script>&\"\\\\x0a\\x1b\ufffd (thread): 6 samples"));
  EXPECT_THAT(seen, Not(HasSubstr("dialog:")));
  EXPECT_THAT(seen, Not(HasSubstr("error:")));
}

using SpeedscopeExport = ExportTest;

TEST_F(SpeedscopeExport, HasAViewOfAllThreadsAndOneOfEach) {
  LoadedProfile made = two_event_profile();
  made.samples[2].thread = made.samples.back().thread;
  made.samples[6].time = 1;
  write(made, "speedscope");
  EXPECT_EQ(
      output("grep -o '\"name\".*\"weights\":[^]]*]' out"),
      R"("name":"all threads: cpu-clock samples","unit":"none","samples":[[0,1],[0,2,3],[0,4,5,4]],"weights":[5,3,2]
"name":"app (100): cpu-clock samples","unit":"none","samples":[[0,2,3],[0,1],[0,2,3],[0,4,5,4]],"weights":[1,4,2,2]
"name":"worker (101): cpu-clock samples","unit":"none","samples":[[0,1]],"weights":[1]
"name":"worker (101): page-faults","unit":"none","samples":[[0,6]],"weights":[40]
)");
}

TEST_F(SpeedscopeExport, AFunctionWithLinesInTwoFilesIsOne) {
  write(two_file_profile(), "speedscope");
  EXPECT_THAT(sandbox.read("out"), HasSubstr(R"("samples":[[0,1],[0,1,1]],"weights":[3,4])"));
  EXPECT_THAT(sandbox.read("out"), HasSubstr(R"({"name":"parse","file":"parse.c"}]})"));
}

TEST_F(SpeedscopeExport, OpensInSpeedscope) {
  SKIP_WITHOUT_BROWSER();
  inlined_profile().write("speedscope", sandbox.path("timed"), {Weighting::kPeriod, false});
  bare_profile().write("speedscope", sandbox.path("bare"));
  hostile_profile().write("speedscope", sandbox.path("hostile"));
  const std::string seen = output("browse speedscope timed bare hostile");
  EXPECT_THAT(seen, testing::StartsWith(R"(Profile - speedscope
4.00ms (100%) | 4.00ms (100%) | outer
4.00ms (100%) | 0.00ns (<0.01%) | main
Profile - speedscope
7 (70%) | 7 (70%) | b
9 (90%) | 2 (20%) | a
1 (10%) | 1 (10%) | [unknown]
)"));
  EXPECT_THAT(seen, HasSubstr("1 (17%) | ]]></script><script>alert(1)</script>"));
}

class FirefoxExport : public ExportTest {
 protected:
  // Runs `commands` with the file loaded into the Firefox Profiler's own command line. On a busy machine `load` gives
  // up waiting for its server, which starts all the same.
  std::string query(const std::string& commands) const {
    return output(R"(export PROFILER_CLI_SESSION_DIR=$PWD/sessions
trap 'profiler-cli stop --all >&2' EXIT
if ! profiler-cli load out >&2; then
  for _ in {1..60}; do profiler-cli status >&2 && break; sleep 1; done
fi
functions() { profiler-cli thread functions "$@" | sed -n 's/^ *f-[0-9]*\. //p' | LC_ALL=C sort; }
)" + commands);
  }
};

TEST_F(FirefoxExport, HasATrackForEachThreadAndEvent) {
  SKIP_WITHOUT("profiler-cli");
  EXPECT_THAT(write(two_event_profile(), "firefox"), Contains(HasSubstr("the sum of page-faults")));
  EXPECT_EQ(query("functions --thread t-0; functions --thread t-1"),
            R"([kernel.kallsyms]!sys_write - self: 3 (30.0%), total: 3 (30.0%)
app!main - self: 0 (0.0%), total: 10 (100.0%)
app!parse - self: 5 (50.0%), total: 5 (50.0%)
app!visit - self: 0 (0.0%), total: 2 (20.0%)
app!walk - self: 2 (20.0%), total: 2 (20.0%)
libc.so!write - self: 0 (0.0%), total: 3 (30.0%)
app!main - self: 0 (0.0%), total: 40 (100.0%)
app!touch - self: 40 (100.0%), total: 40 (100.0%)
)");
}

TEST_F(FirefoxExport, OpensWithoutTimesOrThreads) {
  SKIP_WITHOUT("profiler-cli");
  EXPECT_THAT(write(bare_profile(), "firefox"), Contains(HasSubstr("no timestamps")));
  EXPECT_EQ(query("functions"), R"([unknown] - self: 1 (10.0%), total: 1 (10.0%)
a - self: 2 (20.0%), total: 9 (90.0%)
b - self: 7 (70.0%), total: 7 (70.0%)
)");
}

TEST_F(FirefoxExport, OpensWithoutSamples) {
  SKIP_WITHOUT("profiler-cli");
  write(LoadedProfile(), "firefox");
  EXPECT_THAT(query("profiler-cli thread list"), HasSubstr("no samples"));
}

TEST_F(FirefoxExport, NamesStayText) {
  SKIP_WITHOUT("profiler-cli");
  write(hostile_profile(), "firefox");
  EXPECT_THAT(query("profiler-cli thread functions --json"),
              HasSubstr(R"("name": "]]></script><script>alert(1)</script>&\"\\\n\u001b)"));
}

TEST_F(FirefoxExport, AFunctionWithLinesInTwoFilesIsOne) {
  EXPECT_THAT(write(two_file_profile(), "firefox"), Contains(HasSubstr("drops its lines in others")));
  EXPECT_THAT(sandbox.read("out"), HasSubstr(R"("func":[0,1,1],"line":[null,4,null])"));
}

TEST_F(FirefoxExport, KeepsTimesLinesAndInlining) {
  write(inlined_profile(), "firefox", {.weighting = Weighting::kPeriod});
  const std::string file = sandbox.read("out");
  EXPECT_THAT(file, HasSubstr(R"("time":[0,1,2,3])"));
  EXPECT_THAT(file, HasSubstr(R"("weight":[1,1,1,1],"weightType":"tracing-ms")"));
  EXPECT_THAT(file, HasSubstr(R"("line":[null,12,34],"inlineDepth":[0,0,1])"));
  write(inlined_profile(), "firefox", {.inlined_frames = false});
  EXPECT_THAT(sandbox.read("out"), Not(HasSubstr("helper")));
}

}  // namespace
}  // namespace stipple::test
