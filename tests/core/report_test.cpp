#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analysis/filter.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Report : public ::testing::Test {
 protected:
  Report() {
    made.add_samples("main;parse;parse;parse", 40);
    made.add_samples("main;parse;/lib/libc.so!malloc", 20);
    made.add_samples("main;draw;/lib/libc.so!malloc", 10);
    made.add_samples("main;draw", 30);
    for (Sample& sample : std::span(made.samples).last(30)) {
      sample.thread = made.profile.intern(Thread{200, 201, "painter", "viewer"});
      sample.cpu = 1;
    }
  }

  std::string run(std::string_view command) const {
    made.write("stipple", sandbox.path("profile.stipple"));
    return sandbox.output(command);
  }
  // The table alone.
  std::string table(std::string_view flags) const {
    return "\n" + run(fmt::format("stipple report {} | sed -n '/Total/,/^$/p' | grep .", flags));
  }
  std::string matching(std::string_view flags) const {
    return run(fmt::format("stipple report --json {} | jq -j '.events[0].samples'", flags));
  }

  Sandbox sandbox;
  LoadedProfile made;
};

TEST_F(Report, RecursionCountsOnceInTotals) {
  EXPECT_EQ(table(""), R"(
  Self    Total  Self time  Module   Function
40.00%   60.00%    0.040 s  app      parse
30.00%   40.00%    0.030 s  app      draw
30.00%   30.00%    0.030 s  libc.so  malloc
     -  100.00%          -  app      main
)");
}

TEST_F(Report, ByModule) {
  EXPECT_EQ(table("--by module"), R"(
  Self    Total  Self time  Module
70.00%  100.00%    0.070 s  app
30.00%   30.00%    0.030 s  libc.so
)");
}

TEST_F(Report, CodeWithoutAModuleIsNoMarker) {
  sandbox.write("stacks", "[truncated];b 1\nmain;a 3\n");
  EXPECT_THAT(run("stipple report --by module stacks"), ::testing::StartsWith(R"(4 samples

   Self    Total  Samples  Module
100.00%  100.00%        4  [no module]
      -   25.00%        -  [markers]
)"));
}

TEST_F(Report, ByThreadProcessAndCpu) {
  EXPECT_EQ(table("--by cpu,process,thread"), R"(
  Self   Total  Self time  CPU  PID  Process  TID  Thread
70.00%  70.00%    0.070 s    0  100  app      100  app
30.00%  30.00%    0.030 s    1  200  viewer   201  painter
)");
}

TEST_F(Report, TopDown) {
  EXPECT_EQ(table("--top-down"), R"(
  Total    Self  Module   Function
100.00%       -  app      main
 60.00%  40.00%  app        parse
 20.00%  20.00%  libc.so      malloc
 40.00%  30.00%  app        draw
 10.00%  10.00%  libc.so      malloc
)");
}

TEST_F(Report, TreesKeepSamplesWithoutAStack) {
  for (Sample& sample : std::span(made.samples).first(70)) sample.stack = StackId::kEmpty;
  EXPECT_EQ(table("--top-down"), R"(
 Total    Self  Module  Function
70.00%  70.00%          [no stack]
30.00%       -  app     main
30.00%  30.00%  app       draw
)");
  EXPECT_EQ(run("stipple report --bottom-up --json | jq -c '[.events[0].rows[] | [.function, .self.samples]]'"),
            "[[null,70],[\"draw\",30],[\"main\",0]]\n");
  EXPECT_THAT(table("--callers draw"), Not(HasSubstr("[no stack]")));
}

TEST_F(Report, AShortenedTreeKeepsItsHeaviestRows) {
  EXPECT_THAT(table("--top-down -n 3"), ::testing::StartsWith(R"(
  Total    Self  Module  Function
100.00%       -  app     main
 60.00%  40.00%  app       parse
 40.00%  30.00%  app       draw
)"));
}

TEST_F(Report, AnUnusableTemporaryDirectoryIsNamed) {
  EXPECT_THAT(sandbox.run("echo 'main 1' | TMPDIR=gone stipple report -").err, HasSubstr("set TMPDIR to another"));
}

TEST_F(Report, AHugeCountIsNotWrittenOutSampleBySample) {
  const Outcome outcome = sandbox.run("echo 'main 9000000000' | stipple export --to pmclog -o log -");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("would repeat over 5,000,000"));
}

TEST_F(Report, BottomUp) {
  EXPECT_EQ(table("--bottom-up"), R"(
 Total    Self  Module   Function
40.00%  40.00%  app      parse
40.00%       -  app        main
30.00%  30.00%  libc.so  malloc
20.00%       -  app        parse
20.00%       -  app          main
10.00%       -  app        draw
10.00%       -  app          main
30.00%  30.00%  app      draw
30.00%       -  app        main
)");
}

TEST_F(Report, CallersAndCallees) {
  const auto rows = [&](std::string_view flags) {
    return run(fmt::format(
        R"(stipple report --json {} | jq -j '.events[0].rows[] | .depth, .function, .total.samples, " "')", flags));
  };
  EXPECT_EQ(rows("--callers malloc"), "0malloc30 1parse20 2main20 1draw10 2main10 ");
  EXPECT_EQ(rows("--callees parse"), "0parse60 1malloc20 ");
  EXPECT_THAT(sandbox.run("stipple report --callers nothing").err, HasSubstr("nothing"));
}

TEST_F(Report, AFunctionsNameTakesInTheCompilersCopiesOfIt) {
  made.add_samples("main;scan.constprop.0", 1);
  made.add_samples("main;scan.cold", 2);
  made.add_samples("main;scan.Words", 4);
  EXPECT_EQ(matching("--function scan"), "3");
}

TEST(FunctionNames, LeaveOutSignaturesAndAbiTagsButNoInnerFunctions) {
  for (const auto& [name, wanted] :
       {std::pair("f(std::string, void (*)(a::b))", "f"), std::pair("f(int) [clone .cold]", "f"),
        std::pair("f<a::b>(a::b)", "f<a::b>"), std::pair("K::m() const &", "K::m"),
        std::pair("K::operator()(a::b)", "K::operator()"), std::pair("K::s[abi:cxx11]()", "K::s"),
        std::pair("K::s[abi:cxx11]()", "K::s[abi:cxx11]"), std::pair("K[abi:a]::s[abi:b][abi:c]()", "K::s()"),
        std::pair("f(int)::{lambda()#1}::operator()() const", "f(int)::{lambda()#1}::operator()")}) {
    EXPECT_TRUE(is_function_named({.name = name}, wanted)) << name;
  }
  for (const char* name : {"f(int)::{lambda()#1}::operator()() const", "f() const::Local::run()",
                           "f[abi:cxx11]()::Local::run()", "fun[abi:cxx11]()"}) {
    EXPECT_FALSE(is_function_named({.name = name}, "f")) << name;
  }
}

TEST_F(Report, Filters) {
  for (const auto& [flags, samples] :
       {std::pair("--thread painter", "30"), std::pair("--tid 100", "70"), std::pair("--process viewer", "30"),
        std::pair("--pid 100,200", "100"), std::pair("--cpu 1", "30"), std::pair("--module libc.so", "30"),
        std::pair("--function parse", "60"), std::pair("--focus '^d.aw$'", "40"), std::pair("--ignore mall", "70"),
        std::pair("--focus draw --cpu 0", "10"), std::pair("--time 0.0095,0.0345", "25")}) {
    EXPECT_EQ(matching(flags), samples) << flags;
  }
  EXPECT_THAT(run("stipple report --thread nobody"), HasSubstr("No samples match"));
  EXPECT_EQ(sandbox.run("stipple report --focus '('").status, 2);
}

TEST_F(Report, ARepeatedFilterAddsToItsList) {
  for (const auto& [flags, samples] :
       {std::pair("--cpu 0 --cpu 1", "100"), std::pair("--focus draw --focus mall", "60"),
        std::pair("--focus draw --focus ''", "40"), std::pair("--ignore draw --ignore mall", "40"),
        std::pair("--time 0.0495,0.0595 --time 0.0095,0.0345", "35"),
        std::pair("--time 0.0095,0.0345 --time 0.0195,0.0395", "30"), std::pair("--time 0.0095, --time ,0.0345", "25"),
        std::pair("--time ,0.0095 --time 0.0895,", "20")}) {
    EXPECT_EQ(matching(flags), samples) << flags;
  }
}

TEST_F(Report, AWaitCountsOnceForItsPartsInTheTimeRanges) {
  const uint64_t start = made.profile.origin.start_time = made.samples.front().time;
  made.add({.time = start + 10'000, .period = 10'000, .event = made.profile.append(Event{"waiting", "nanoseconds"})});
  EXPECT_EQ(run("stipple report --json --waiting --time 0.000007,1 --time 0.000001,0.000003 --time 0.000002,0.000004 |"
                "jq -c '.events[0] | [.samples, .period]'"),
            "[1,6000]\n");
}

TEST_F(Report, AFilteredFileCountsItsOwnCutStacksAndUnnamedFrames) {
  sandbox.write("stacks", "[truncated];a;lib.so+0x10 6\n[truncated];b 2\nmain;b 3\nmain;c 4\n");
  const auto counts = [&](std::string_view flags) {
    return run(
        fmt::format("stipple export --to stipple {} | stipple info --json - | jq -c '[.truncated, (.counters |"
                    ".unwound_stacks, .unnamed_by_producer, .frames), (.verdict.notes | length)]'",
                    flags));
  };
  EXPECT_EQ(counts("stacks"), "[8,15,6,28,0]\n");
  EXPECT_EQ(counts("stacks --function b"), "[2,5,0,8,1]\n");
  EXPECT_EQ(counts("stacks --function c --no-inline"), "[0,4,0,8,1]\n");
}

TEST_F(Report, InfoHasThePromisedFields) {
  made.profile.quality[Counter::kLostRingFull] = 3;
  EXPECT_EQ(run("stipple info --json | jq -c '[.samples, .lost, (.events[] | .name, .samples, .period)]'"),
            "[100,3,\"cpu-clock\",100,100000000]\n");
}

TEST_F(Report, FoldedStacksStartWithTheThread) {
  made.add_samples("main;[kernel.kallsyms]!read");
  EXPECT_EQ(run("stipple export --to folded"), R"(app;main;draw;malloc 10
app;main;parse;malloc 20
app;main;parse;parse;parse 40
app;main;read_[k] 1
painter;main;draw 30
)");
}

TEST_F(Report, FitsANarrowTerminalAndKeepsControlCharactersOut) {
  made.add_samples("main;" + std::string(300, 'x'), 50);
  made.add_samples("main;red\x1b[31m", 50);
  made.profile.quality[Counter::kLostRingFull] = 3;
  for (const char* view : {"", "--top-down", "--by thread,module,function"}) {
    const std::string text = run(fmt::format("COLUMNS=60 stipple report {} | tee text", view));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
    EXPECT_LE(std::stoi(sandbox.output("LC_ALL=C.UTF-8 wc -L < text")), 60) << text;
  }
}

}  // namespace
}  // namespace stipple::test
