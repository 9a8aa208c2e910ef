#include "annotate/sampled.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Source : public Annotating {
 protected:
  void build_loop(const std::string& compiler = "gcc -g") {
    sandbox_.write("project/src/loop.c", kLoopSource);
    sandbox_.output("touch -d '1 hour ago' project/src/loop.c");
    build(compiler + " -O0 project/src/loop.c");
    sample({{"hot", 0}}, 3);
  }
  std::string state(const std::string& flags = "") { return query(flags, ".files[0] | [.state, .found] | @tsv"); }
};

TEST_F(Source, ShowsTheShareOfEachLine) {
  sandbox_.write("sum.c", "\xef\xbb\xbfint sum;\r\n\tsum += \x1b[2J;\r\nreturn sum;");
  assemble(".file 1 \"sum.c\"; .loc 1 1; nop; .loc 1 2; nop; .loc 1 3; nop; .loc 1 2; nop");
  sandbox_.output("gcc -g -shared -nostdlib -Wl,--build-id=0x" + module_.build_id + " hot.s -o lib.so");
  sample({{"hot", 1}}, 2);
  sample({{"hot", 2}}, 1);
  sample({{"hot", 3}}, 5);
  EXPECT_EQ(listing("--source"), R"(hot in lib.so: 100.00% self, 100.00% total, 8 samples

   Self  Samples  )" + sandbox_.path("sum.c") +
                                     R"(
                  1  int sum;
 87.50%        7  2          sum += \x1b[2J;
 12.50%        1  3  return sum;

)");
  EXPECT_THAT(listing(""), AllOf(HasSubstr(" 87.50%        7  sum.c:2  sum += "),
                                 HasSubstr("sum.c:3  return sum;\n 12.50%        1  1002    nop\n")));
}

TEST_F(Source, MovedSourceIsReportedAndFound) {
  build_loop();
  sandbox_.output("mkdir -p new/deep new/other && mv project/src new/deep && echo wrong > new/other/loop.c");
  EXPECT_THAT(listing("-s"), AllOf(HasSubstr("project/src/loop.c is not here; --source-dir"), HasSubstr("3  3\n")));
  EXPECT_THAT(listing("-s --source-dir new"), AllOf(HasSubstr("new/deep/src/loop.c, found by its name, is shown for /"),
                                                    HasSubstr("3  int hot(const int* numbers")));
  EXPECT_THAT(run("stipple annotate --source-dir nowhere").err, HasSubstr("cannot search nowhere"));
}

TEST_F(Source, ChangedSourceIsReportedByItsDateOrLength) {
  build_loop();
  EXPECT_THAT(listing(""), Not(HasSubstr("Note")));
  sandbox_.output("cp -rp project kept && touch -d '1 hour' project/src/loop.c");
  EXPECT_THAT(listing(""), HasSubstr("loop.c is newer than the binary"));
  sandbox_.output("echo short > project/src/loop.c && touch -d '2 hours ago' project/src/loop.c");
  EXPECT_THAT(listing(""), HasSubstr("loop.c has changed since it was compiled"));
  EXPECT_EQ(state("--source-dir kept"), "unchanged\tkept/src/loop.c\n");
}

TEST_F(Source, AChecksumOutranksTheDate) {
  if (!sandbox_.has_program("clang")) GTEST_SKIP() << "clang is not installed";
  build_loop("clang -gdwarf-5 -gz");
  sandbox_.output("touch -d '1 hour' project/src/loop.c");
  EXPECT_THAT(state(), testing::StartsWith("unchanged"));
  sandbox_.output("sed -i s/sum/mus/ project/src/loop.c && touch -d '2 hours ago' project/src/loop.c");
  EXPECT_THAT(state(), testing::StartsWith("changed"));
}

TEST_F(Source, LinesComeFromASeparateDebugFile) {
  build_loop();
  sandbox_.output("objcopy --only-keep-debug lib.so lib.debug && strip -g lib.so");
  EXPECT_THAT(listing("-s"), AllOf(HasSubstr("There are no source lines"), HasSubstr("Instruction")));
  sandbox_.output("objcopy --add-gnu-debuglink=lib.debug lib.so");
  EXPECT_EQ(query("", ".files[0].lines[0] | [.line, .self.samples]"), "[3,3]\n");
}

TEST_F(Source, AProfilesOwnLinesNeedNoBinary) {
  const std::string path = sandbox_.write("main.go", "package main\nfunc spin() {\n\tfor {}\n}\n");
  sample({}, 6);
  Profile& profile = loaded_.profile;
  const FunctionId spin = profile.intern(Function{.module = profile.intern(Module()), .name = "spin", .source = path});
  loaded_.samples.back().stack = profile.intern(Stack{StackId::kEmpty, profile.intern(Frame{spin, FileOffset(), 3})});
  EXPECT_THAT(run("stipple export --to pprof -o cpu.pprof && stipple annotate spin cpu.pprof").out,
              HasSubstr("100.00%        6  3          for {}\n"));
}

TEST_F(Source, OtherFormatsGiveTheSameCounts) {
  build_loop();
  for (const std::string format : {"pprof", "perf"}) {
    const Outcome exported = run("stipple export --to " + format + " -o other.data");
    ASSERT_EQ(exported.status, 0) << exported;
    EXPECT_EQ(query("other.data", "[.function, .instructions[0].self.samples, .files[0].lines[0].line]"),
              "[\"hot\",3,3]\n");
  }
  EXPECT_THAT(run("echo 'main;hot 4' | stipple annotate hot -").out, HasSubstr("no instruction addresses"));
}

TEST_F(Source, WrongCallsAreExplained) {
  build_loop();
  EXPECT_THAT(run("stipple annotate ho").err, HasSubstr("no function 'ho' was sampled; did you mean 'hot'?"));
  EXPECT_THAT(run("stipple annotate hot --thread other").err, HasSubstr("has no samples that match the filters"));
  EXPECT_EQ(run("stipple annotate -M arm").status, 2);
  // A program that is named like the function is not taken for the profile.
  EXPECT_EQ(run("cp lib.so hot && stipple annotate hot").status, 0);
}

TEST_F(Source, ARecordingLeadsToTheHotLine) {
  sandbox_.write("spin.c",
                 "long clock(void); int main(void) { while (clock() < 300000)\n"
                 "  for (volatile long i = 0; i < 10000000; ++i) {}\n}\n");
  const Outcome recorded = sandbox_.run("gcc -O1 -g spin.c -o spin && stipple record -e cpu-clock:u -- ./spin");
  if (recorded.status != 0) GTEST_SKIP() << "this machine cannot record: " << recorded.err;
  EXPECT_EQ(sandbox_.output("stipple annotate --json main | jq -c '.events[0].functions[0].files[0].lines | "
                            "map(select(.self.percent > 90) | .line)'"),
            "[2]\n");
}

}  // namespace
}  // namespace stipple::test
