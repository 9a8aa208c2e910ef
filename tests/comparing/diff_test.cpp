// `stipple diff` as a user runs it.
#include <gmock/gmock.h>

#include "analysis/function_match.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Diff : public testing::Test {
 protected:
  void write(const std::string& name, const Counts& stacks) const {
    LoadedProfile made;
    for (const auto& [stack, samples] : stacks) made.add_samples(stack, samples);
    made.write("stipple", box.path(name));
  }
  void write_run(const std::string& name, uint64_t parse, uint64_t sort = 3000, uint64_t copy = 6000) const {
    write(name, {{"main;load;parse", parse}, {"main;sort", sort}, {"main;libc.so.6!memcpy", copy}});
  }
  // "MODULE FUNCTION" for each function, or for those that `jq` selects.
  std::string functions(const std::string& arguments, const std::string& condition = "true") const {
    return box.output("stipple diff --json " + arguments + " | jq -r '.events[].functions[] | select(" + condition +
                      ") | .module + \" \" + .function' | LC_ALL=C sort");
  }

  Sandbox box;
};

TEST_F(Diff, ShowsWhatChangedAndItsCallers) {
  write_run("old", 1000);
  write_run("new", 1500, 3020, 5980);
  EXPECT_EQ(
      box.output("stipple diff old new"),
      R"(cpu-clock, from 10,000 and 10,500 samples: 10,000 ms to 10,500 ms (+5.0%), within the 50% allowed for noise.
2 of 5 functions changed beyond the noise, at 95% confidence for all together.

Old self       New   Change              Interval        Module  Function
1,000 ms  1,500 ms  +500 ms  +50.0%  +290 to +642  more  app     parse

Old total       New   Change              Interval        Module  Function
 1,000 ms  1,500 ms  +500 ms  +50.0%  +290 to +642  more  app     load

One run a side cannot show how much runs vary; --base and --new take several.
Verdict: good
)");
}

TEST_F(Diff, FailsOnlyOnARealGrowthAboveTheLimit) {
  write_run("old", 1000);
  write_run("slower", 1400);
  write_run("noisy", 1090);
  write_run("faster", 1000, 3000, 3000);
  write_run("twice", 2000, 6000, 12000);
  const Outcome failed = box.run("stipple diff --fail-above 3% old slower");
  EXPECT_EQ(failed.status, 3);
  EXPECT_EQ(failed.err, "stipple: regression: parse grew by 4.0% of the old cpu-clock, and --fail-above is 3\n");
  for (const auto& [arguments, status] : {std::pair("old slower", 0),
                                          {"--fail-above 5 old slower", 0},
                                          {"--fail-above 3 --json old slower", 3},
                                          {"--fail-above 3 --ignore parse old slower", 0},
                                          {"--fail-above 0 old noisy", 0},
                                          {"--fail-above 0 old old", 0},
                                          {"--fail-above 0 slower old", 0},
                                          {"--fail-above 0 old faster", 0},
                                          {"--fail-above 0 --shares old faster", 3},
                                          {"--fail-above 50 old twice", 3},
                                          {"--fail-above 0 --drift 120 old twice", 0},
                                          {"--fail-above 0 --shares old twice", 0}}) {
    EXPECT_EQ(box.run(std::string("stipple diff ") + arguments).status, status) << arguments;
  }
}

TEST_F(Diff, UsesTheSpreadBetweenRuns) {
  for (const auto& [name, parse] :
       Counts{{"a", 1000}, {"b", 1010}, {"c", 990}, {"d", 1400}, {"e", 1410}, {"f", 1390}, {"x", 700}, {"y", 2100}}) {
    write_run(name, parse);
  }
  EXPECT_EQ(functions("--base a b c --new d e f", ".self.real"), "app parse\n");
  EXPECT_EQ(functions("--new=d e --base a --new f", ".self.real"), "app parse\n");
  EXPECT_EQ(functions("--base a b c --new d x y", ".self.real or .total.real"), "");
  EXPECT_THAT(box.output("stipple diff --base a b c --new d e f"), HasSubstr("10,000 ms to 10,400 ms a run (+4.0%)"));
}

TEST_F(Diff, MatchesARebuiltProgramAtOtherAddresses) {
  box.output(R"(gcc -O1 -g -o first $SOURCE/examples/workloads/shares.c
                sed 's/round \* 0.2/round * 2/' $SOURCE/examples/workloads/shares.c >changed.c
                gcc -O2 -g -falign-functions=512 -I$SOURCE/examples/workloads -o second changed.c)");
  const Outcome recorded = box.run(
      "stipple record -e cpu-clock:u -o old -- ./first 1 && stipple record -e cpu-clock:u -o new -- ./second 1");
  if (recorded.status != 0) GTEST_SKIP() << "cannot record here: " << recorded.err;
  EXPECT_EQ(functions("old new", ".self.old > 1e8 and .self.new > 1e8"), "second fifth\nsecond half\nsecond third\n");
  EXPECT_EQ(functions("old new", ".self.real and .self.impact > 20"), "second fifth\n");
}

TEST_F(Diff, TrustsAnAddressOnlyInTheSameBuild) {
  for (const auto& [file, build] : {std::pair("old", "aa"), {"same", "aa"}, {"rebuilt", "bb"}}) {
    LoadedProfile made;
    made.add_samples("main");
    const ModuleId module = made.profile.intern(Module{.path = "/lib/z.so", .build_id = build});
    for (const uint64_t start : {0x10, 0x20}) {
      const Function function{module, placeholder_name(made.profile[module], start), FileOffset(start), false};
      made.add({.stack = made.profile.intern_stack({{made.profile.intern(Frame{made.profile.intern(function)})}})});
    }
    made.write("stipple", box.path(file));
  }
  EXPECT_EQ(functions("old same"), "app main\nz.so z.so+0x10\nz.so z.so+0x20\n");
  EXPECT_EQ(functions("old rebuilt"), "app main\nz.so [unnamed]\n");
}

TEST_F(Diff, MatchesAStrippedCopyByTheStartsOfItsFunctions) {
  for (const auto& [file, build, name] : {std::tuple("full", "aa", "pack"),
                                          {"alias", "aa", "pack2"},
                                          {"stripped", "aa", "z+0x10"},
                                          {"other", "bb", "z+0x10"}}) {
    LoadedProfile made;
    made.add_samples("main");
    const ModuleId module = made.profile.intern(Module{.path = "/lib/z", .build_id = build});
    const FunctionId function = made.profile.intern(Function{module, name, FileOffset(0x10), name[0] != 'z'});
    made.add({.stack = made.profile.intern_stack({{made.profile.intern(Frame{function, FileOffset(0x14)})}})});
    made.write("stipple", box.path(file));
  }
  box.output("for file in full stripped; do stipple export --to pprof -o $file.pb $file; done");
  for (const char* files : {"full stripped", "stripped full", "alias full", "full.pb stripped", "full stripped.pb"}) {
    EXPECT_EQ(functions(files), "app main\nz pack\n") << files;
  }
  EXPECT_EQ(functions("full other"), "app main\nz [unnamed]\nz pack\n");
}

TEST_F(Diff, KeepsApartOneNameInTwoModulesAndCountsRecursionOnce) {
  write("old", {{"a.so!walk;a.so!walk.part.0;b.so!walk", 10}});
  EXPECT_EQ(functions("old old", ".total.new == 1e7"), "a.so walk\nb.so walk\n");
}

TEST_F(Diff, KeepsApartScriptsOfOneNameInOneCheckout) {
  write("old", {{"py::main:/app/main.py;py::run:/app/billing/tasks.py", 1000}, {"py::main:/app/main.py", 1000}});
  write("new", {{"py::main:/app/main.py;py::run:/app/mail/tasks.py", 1000}, {"py::main:/app/main.py", 1000}});
  EXPECT_EQ(box.run("stipple diff --fail-above 5 old new").status, 3);
}

// Each function has as many samples in both runs, so a wrong pair shows as a change.
TEST_F(Diff, MatchesScriptsAcrossMovedLinesAndCheckouts) {
  struct Case {
    Counts before;
    Counts after;
    std::string rows;
  };
  for (const auto& [before, after, rows] : std::vector<Case>{
           {{{"get f /a b/x.js:2:13", 1}}, {{"get f /c/x.js:3:15", 1}}, "get f /c/x.js:3:15\n"},
           {{{"py::f:/a/x.py", 1}, {"py::f:/a/y.py", 2}},
            {{"py::f:/b/x.py", 1}, {"py::f:/b/y.py", 2}},
            "py::f:/b/x.py\npy::f:/b/y.py\n"},
           {{{"f /a/x.js:1:1", 1}, {"f /a/lib/x.js:1:1", 2}},
            {{"f /z/x.js:1:1", 1}, {"f /z/lib/x.js:1:1", 2}},
            "f /z/lib/x.js:1:1\nf /z/x.js:1:1\n"},
           // One lands where the other was.
           {{{"f x.js:2:5", 1}, {"f x.js:3:5", 2}}, {{"f x.js:3:5", 1}, {"f x.js:4:5", 2}}, "f x.js:3:5\nf x.js:4:5\n"},
           {{{"f x.js:2:5", 1}, {"f x.js:6:5", 2}}, {{"f x.js:2:5", 1}, {"f x.js:9:5", 2}}, "f x.js:2:5\nf x.js:9:5\n"},
           {{{"f x.js:2:5", 1}, {"f x.js:6:7", 2}}, {{"f x.js:8:5", 1}, {"f x.js:1:7", 2}}, "f x.js:1:7\nf x.js:8:5\n"},
           {{{"f x.js:2:5", 1}, {"f x.js:6:5", 2}}, {{"f x.js:3:5", 2}, {"f x.js:9:5", 1}}, "f x.js:*:5\n"},
       }) {
    write("old", before);
    write("new", after);
    EXPECT_EQ(box.output("stipple diff --json old new | jq -r '.events[].functions[] | "
                         "if .self.change == 0 then .function else . end' | LC_ALL=C sort"),
              rows);
  }
}

TEST(LastingName, DropsOnlyWhatABuildAdds) {
  for (const auto& [name, lasting] : {std::pair("parse.isra.0", "parse"),
                                      {"parse.part.3.constprop.0.cold", "parse"},
                                      {"f(int) [clone .isra.0] [clone .cold]", "f(int)"},
                                      {"run.llvm.1234567", "run"},
                                      {"core::fmt::write::h0123456789abcdef", "core::fmt::write"},
                                      {"Main$$Lambda$14/0x0000000800c03000.run", "Main$$Lambda.run"},
                                      {"mime.part.Read", "mime.part.Read"},
                                      {"ns::head", "ns::head"},
                                      {"", ""}}) {
    EXPECT_EQ(lasting_name(name), lasting);
  }
}

TEST_F(Diff, ComparesWaitsWhichAreExact) {
  for (const auto& [file, milliseconds] : Counts{{"a", 100}, {"b", 101}, {"c", 200}, {"d", 201}}) {
    LoadedProfile made;
    made.add_samples("main", 200);
    const EventId waiting = made.profile.append(Event{std::string(Event::kWaiting), std::string(Event::kNanoseconds)});
    made.add({.period = milliseconds * 1'000'000, .stack = made.stack("main;sleep"), .event = waiting});
    made.write("stipple", box.path(file));
  }
  write("busy", {{"main", 200}});
  EXPECT_EQ(functions("--base a b --new c d", ".self.real"), "app sleep\n");
  EXPECT_THAT(box.output("stipple diff busy a"), HasSubstr("waiting is not compared: busy has no samples of it."));
}

TEST_F(Diff, WallTimeHasExactWaitsAndSampledWork) {
  for (const auto& [file, asleep, work, rare] : {std::tuple("a", 5000, 100, 0),
                                                 {"b", 5010, 100, 0},
                                                 {"c", 10000, 100, 0},
                                                 {"d", 10010, 100, 0},
                                                 {"e", 5000, 112, 4},
                                                 {"f", 5010, 112, 4}}) {
    LoadedProfile made;
    made.add_samples("main;work", work);
    made.add_samples("main;rare", rare);
    const EventId waiting = made.profile.append(Event{std::string(Event::kWaiting), std::string(Event::kNanoseconds)});
    made.add({.period = asleep * uint64_t{1'000'000}, .stack = made.stack("main;sleep"), .event = waiting});
    made.write("stipple", box.path(file));
  }
  EXPECT_EQ(box.run("stipple diff --wall --fail-above 5 --base a b --new c d").status, 3);
  EXPECT_EQ(functions("--wall --base a b --new c d", ".self.real"), "app sleep\n");
  EXPECT_EQ(functions("--wall --base a b --new e f", ".self.real or .total.real"), "");
  EXPECT_EQ(functions("--wall a c", ".self.real"), "");
}

TEST_F(Diff, ReadsAnyFormatAndPrintsNamesAsText) {
  box.write("old", "main;\x1b[2Jparse 1000\nmain;sort 9000\n");
  const std::string text = box.output("printf 'main;\\033[2Jparse 1300\\nmain;sort 8700\\n' | stipple diff old -");
  EXPECT_THAT(text, HasSubstr("\\x1b[2Jparse"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST_F(Diff, AnEventWithoutANameIsLeftOutOfTheHeading) {
  box.write("old", "main;parse 1391\n");
  EXPECT_THAT(box.output("stipple diff old old"), testing::StartsWith("From 1,391 and 1,391 samples: "));
  EXPECT_THAT(box.output("stipple diff --shares old old"), testing::StartsWith("Shares of 1,391 and 1,391 samples.\n"));
  EXPECT_THAT(box.output("stipple annotate ./old"), testing::StartsWith("1,391 samples\n"));
}

TEST_F(Diff, NamesWhatIsWrong) {
  write_run("old", 10, 10, 10);
  LoadedProfile().write("stipple", box.path("empty"));
  box.write("text", "main 3\n");
  for (const auto& [arguments, status, message] : {
           std::tuple("old", 2, "name the profiles as OLD NEW"),
           {"--base old", 2, "name the profiles"},
           {"old --base old --new old", 2, "name the profiles"},
           {"--base old old --new text", 2, "old is given twice"},
           {"- - <old", 2, "standard input holds only one"},
           {"--fail-above much old old", 2, "--fail-above takes a number"},
           {"old absent", 1, "absent"},
           {"--fail-above 1 old empty", 1, "empty has no samples to compare"},
           {"--focus nothing old old", 1, "no sample of old passes the filters"},
           {"old text", 1, "no event in common: old has cpu-clock; text has samples"},
       }) {
    const Outcome outcome = box.run(std::string("stipple diff ") + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(box.output("stipple diff old old"), HasSubstr("too few for exact shares"));
}

}  // namespace
}  // namespace stipple::test
