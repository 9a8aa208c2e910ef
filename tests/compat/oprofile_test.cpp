// operf and opreport as their users run them, and opreport's shapes on a recording whose counts are known.
#include <gmock/gmock.h>

#include "formats/stipple/writer.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Stacks = std::vector<std::pair<std::string, uint64_t>>;

class Opreport : public testing::Test {
 protected:
  Opreport() { record("current/run1", {{"main;parse", 6}, {"main;parse;/lib/libc.so!copy", 3}, {"main", 1}}); }

  // Samples alternate between the CPUs 0 and 1.
  void record(const std::string& name, const Stacks& stacks) const {
    LoadedProfile loaded;
    for (const auto& [frames, count] : stacks) loaded.add_samples(frames, count);
    Output output = Output::create(sandbox_.write("oprofile_data/samples/" + name + ".stipple", ""));
    StippleWriter writer(loaded.profile, output);
    for (uint32_t i = 0; i < loaded.samples.size(); ++i) {
      loaded.samples[i].cpu = i % 2;
      writer.add(loaded.samples[i]);
    }
    writer.finish();
    output.flush();
  }
  std::string report(const std::string& words) const { return sandbox_.output("stipple opreport " + words); }

  Sandbox sandbox_;
};

TEST_F(Opreport, ListsProgramsWithTheirImages) {
  EXPECT_EQ(report(""), R"(CPU: unknown, speed 0 MHz (estimated)
Counted cpu-clock events (cpu-clock) with a unit mask of 0x00 (No unit mask) count 1000000
cpu-clock:1000000|
  samples|      %|
------------------
       10 100.000 app
	cpu-clock:1000000|
	  samples|      %|
	------------------
	        7 70.0000 app
	        3 30.0000 libc.so
)");
  EXPECT_EQ(report("-nxf"), "        7 100.000 /bin/app\n");
  EXPECT_EQ(report("-n -m lib -r"), "        3 30.0000 libc.so\n        7 70.0000 app\n");
}

TEST_F(Opreport, ANameThatNoSymbolHasStandsForItsClones) {
  record("current/run1", {{"fold.constprop.0", 4}, {"parse", 2}, {"parse.part.0", 1}});
  const auto names = [&](const std::string& words) {
    return report("-ln " + words + " | awk '{ print $NF }' | xargs");
  };
  EXPECT_EQ(names("-i fold"), "fold.constprop.0\n");
  EXPECT_EQ(names("-i parse"), "parse\n");
  EXPECT_EQ(names("-e fold"), "parse parse.part.0\n");
  EXPECT_THAT(sandbox_.run("stipple opannotate --assembly -i fold").err, HasSubstr("for want of code: 4."));
  EXPECT_THAT(sandbox_.run("stipple opannotate --assembly -i fol").err,
              HasSubstr("no samples are selected: no sampled symbol matches fol\n"));
}

TEST_F(Opreport, ListsSymbols) {
  EXPECT_EQ(report("-la | tail -n +3"),
            R"(samples  cum. samples  %        cum. %     image name               symbol name
6        6             60.0000  60.0000    app                      parse
3        9             30.0000  90.0000    libc.so                  copy
1        10            10.0000  100.000    app                      main
)");
  const auto names = [&](const std::string& words) {
    return report("-ln " + words + " | awk '{ print $NF }' | xargs");
  };
  EXPECT_EQ(names("-s symbol"), "copy main parse\n");
  EXPECT_EQ(names("-r"), "main copy parse\n");
  EXPECT_EQ(names("--threshold=30%"), "parse copy\n");
  EXPECT_EQ(names("-i 'pa*,main'"), "parse main\n");
  EXPECT_EQ(names("-e parse"), "copy main\n");
  EXPECT_EQ(names("'lib-image:libc*' -f"), "copy\n");
  EXPECT_EQ(names("lib-image-exclude:/lib/libc.so app event:cpu-clock count:1000000 tgid:100"), "parse main\n");
}

TEST_F(Opreport, ListsCallersAndCallees) {
  const std::string rule = std::string(79, '-') + "\n";
  EXPECT_EQ(report("-cn -i parse"), rule + R"(  9        100.000  app                      main
6        100.000  app                      parse
  6        66.6667  app                      parse [self]
  3        33.3333  libc.so                  copy
)" + rule);
}

TEST_F(Opreport, KeepsCpusApartOnlyIfAsked) {
  EXPECT_EQ(report("-nx cpu:1"), "        4 100.000 app\n");
  record("apart/run1.by-cpu", {{"main", 3}});
  EXPECT_THAT(report("session:apart"), HasSubstr(R"(Samples on CPU 1
            cpu:0|            cpu:1|
  samples|      %|  samples|      %|
------------------------------------
        2 100.000         1 100.000 app
)"));
  EXPECT_EQ(report("-n session:apart -m cpu"), "        3 100.000 app\n");
}

TEST_F(Opreport, ShowsADifference) {
  record("previous/run1", {{"main;parse", 3}, {"main;gone", 6}, {"main", 1}});
  EXPECT_EQ(report("-ln { session:previous } { }"), R"(6        60.0000  +100.0000 app                      parse
3        30.0000  +++       libc.so                  copy
1        10.0000        0   app                      main
0              0  ---       app                      gone
)");
}

TEST_F(Opreport, KeepsNamesAsText) {
  record("odd/run1", {{"a<\"&\x1b", 2}});
  EXPECT_THAT(report("-X session:odd"), HasSubstr(R"(name="a&#60;&#34;&#38;\x1b")"));
  EXPECT_THAT(report("-X session:odd"),
              HasSubstr("<binary name=\"/bin/app\">\n<count>\n2</count>\n<symbol idref=\"0\">"));
  EXPECT_THAT(report("-l session:odd"), Not(HasSubstr("\x1b")));
}

TEST_F(Opreport, RefusesByName) {
  for (const auto& [words, message] : std::map<std::string, std::string>{
           {"opreport app --verbose=all", "--verbose"},
           {"opreport -D smart", "--demangle smart"},
           {"opreport colour:red", "'colour:'"},
           {"opreport -l -s size", "'size'"},
           {"opreport -m some", "'some'"},
           {"opreport -w", "need --symbols"},
           {"opreport -l { app", "a difference"},
           {"operf --no-such true", "--no-such"},
           {"operf -p 1 true", "one of a command"},
           {"ocount -c true", "--separate-cpu"},
           {"ocount -i soon true", "'soon'"},
       }) {
    const Outcome outcome = sandbox_.run("stipple " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(sandbox_.run("stipple opreport other").err, HasSubstr("no samples are selected"));
  EXPECT_THAT(sandbox_.run("stipple opreport --session-dir=nowhere").err, HasSubstr("nowhere/samples/current"));
}

TEST(Operf, RecordsForOpreportThroughLinks) {
  const Sandbox sandbox;
  const std::string symbols =
      sandbox.output(R"sh(for name in operf opreport; do ln -s "$(command -v stipple)" $name; done
    gcc -O2 -g "$SOURCE/examples/workloads/shares.c" -o shares
    ./operf -g -e cpu-clock:1000000:0:0:1 ./shares 0.3 && ./opreport -lg)sh");
  EXPECT_THAT(symbols, HasSubstr("unit mask of 0x00 (No unit mask) count 1000000\n"));
  EXPECT_THAT(symbols, ContainsRegex("(shares.c|burn.h):[0-9]+ .*half\n"));
  EXPECT_THAT(sandbox.output("./opreport -cn -i half"), ContainsRegex("\n  [0-9]+ +100.000 .*main\n[0-9]+ .*half\n"));
  const std::string address = sandbox.output("nm shares | awk '$3 == \"half\" { printf substr($1, 9) }'");
  EXPECT_THAT(sandbox.output("./opreport -dn -i half"), StartsWith(address + " "));
  EXPECT_THAT(sandbox.output("stipple report oprofile_data"), HasSubstr("half"));
}

TEST(Operf, KeepsTheSessionBeforeAndAppends) {
  const Sandbox sandbox;
  const auto files = [&] { return sandbox.output("cd data/samples; echo */*"); };
  sandbox.output("stipple operf -d data -t shares 0.05 && stipple operf -d data shares 0.05");
  EXPECT_EQ(files(), "current/run1.stipple previous/run1.by-thread.stipple\n");
  EXPECT_NE(sandbox.run("stipple operf -d data ./absent").status, 0);
  EXPECT_EQ(files(), "current/run1.stipple previous/run1.by-thread.stipple\n");

  const auto samples = [&] { return std::stoi(sandbox.output("stipple opreport --session-dir data -n shares")); };
  const int before = samples();
  EXPECT_EQ(sandbox.run("stipple operf -d data --append sh -c 'shares 0.05; exit 3'").status, 3);
  EXPECT_EQ(files(), "current/run1.stipple current/run2.stipple previous/run1.by-thread.stipple\n");
  EXPECT_GT(samples(), before);
}

TEST(Operf, RunsAtTheSameTimeShareASession) {
  const Sandbox sandbox;
  EXPECT_EQ(sandbox.output(R"sh(export -f await; stipple operf -d data true
    run() { stipple operf -d data -t "$@" bash -c 'touch started.$$; await "test -f go"' & }
    run; run; run; await 'test $(ls started.* | wc -l) = 3'
    run --append; run --append; await 'test $(ls started.* | wc -l) = 5'; touch go; wait
    cd data/samples; echo */* | sed 's/.by-thread.stipple//g')sh"),
            "current/run1 current/run2 current/run3 current/run4 current/run5 previous/run1.stipple\n");
}

TEST(Operf, AKilledRunLeavesTheSessionsInOrder) {
  const Sandbox sandbox;
  EXPECT_EQ(sandbox.output(R"sh(export -f await; stipple operf -d data true; stipple operf -d data -t true
    stipple operf -d data -c bash -c 'await "test -f data/samples/current/run1.by-cpu.stipple"; kill -KILL $PPID' || true
    cd data/samples; echo */*)sh"),
            "current/run1.by-cpu.stipple previous/run1.by-thread.stipple\n");
}

TEST(Ocount, CountsACommand) {
  const Sandbox sandbox;
  EXPECT_THAT(sandbox.output("stipple ocount -e task-clock,page-faults:0:0:1 shares 0.05"),
              testing::MatchesRegex("\nEvents were actively counted for [0-9.]+ (nano)?seconds.\n"
                                    "Event counts \\(actual\\) for shares:\n"
                                    "\tEvent {20}Count {20}% time counted\n"
                                    "\ttask-clock {15}[0-9]{2,3},[0-9]{3},[0-9]{3} +100.00\n"
                                    "\tpage-faults:0:0:1 {8}[1-9][0-9]+ +100.00\n"));
  EXPECT_EQ(sandbox.run("stipple ocount -f counts sh -c 'exit 3'").status, 3);
  EXPECT_THAT(sandbox.read("counts"), HasSubstr("for sh:"));
}

TEST(Ocount, CountsEachThreadOfARunningProcessInIntervals) {
  const Sandbox sandbox;
  const std::string text =
      sandbox.output("sleep 60 & stipple ocount -b -t -p $! -e task-clock -i 100:2 | sed s/^$!,/PID,/; kill $!");
  // A loaded machine may sleep through the first interval.
  EXPECT_THAT(text, testing::MatchesRegex("(\ntimestamp,[0-9]+\\.[0-9]\nPID,task-clock,[0-9]+,100.00\n){1,2}"));
}

}  // namespace
}  // namespace stipple::test
