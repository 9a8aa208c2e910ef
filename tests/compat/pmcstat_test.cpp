#include <gmock/gmock.h>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

LoadedProfile known_stacks() {
  LoadedProfile loaded;
  loaded.add_samples("/lib/libc.so!qsort;outer;inner", 3);
  loaded.add_samples("outer;inner", 3);
  loaded.add_samples("outer;outer", 2);
  return loaded;
}

TEST(Pmcstat, PrintsEachFunctionsCallers) {
  const Sandbox sandbox;
  known_stacks().write("pprof", sandbox.path("log"));
  EXPECT_EQ(sandbox.output("stipple pmcstat -R log -G graph"),
            "CONVERSION STATISTICS:\n #samples/total                           8\n");
  EXPECT_EQ(sandbox.read("graph"), R"(@ cpu-clock [8 samples]

75.00%  [6]        inner @ /bin/app
 100.0%  [6]         outer
  50.00%  [3]          qsort @ /lib/libc.so

25.00%  [2]        outer @ /bin/app
 100.0%  [2]         outer

)");
  EXPECT_EQ(
      sandbox.output("stipple pmcstat -q -R - -z1 -G - < log"),
      "@ cpu-clock [8 samples]\n\n75.00%  [6]        inner @ /bin/app\n\n25.00%  [2]        outer @ /bin/app\n\n");
  EXPECT_THAT(sandbox.output("stipple pmcstat -R log -T"),
              HasSubstr(" 75.0 app        inner                          outer\n"));
  EXPECT_THAT(sandbox.output("stipple pmcstat -R log -F calls; cat calls"), HasSubstr("\nevents: "));
}

TEST(Pmcstat, SaysWhenSamplesDifferInWeight) {
  const Sandbox sandbox;
  LoadedProfile loaded = known_stacks();
  loaded.write("stipple", sandbox.path("even"));
  for (Sample& sample : std::span(loaded.samples).last(2)) sample.period *= 3;
  loaded.write("stipple", sandbox.path("uneven"));
  EXPECT_EQ(sandbox.run("stipple pmcstat -R even -G -").err, "");
  for (const std::string view : {"-G -", "-T"}) {
    EXPECT_THAT(sandbox.run("stipple pmcstat -R uneven " + view).err, HasSubstr("off by up to 25 points"));
  }
}

TEST(Pmcstat, ListsRecordsUpToDamage) {
  const Sandbox sandbox;
  known_stacks().write("pmclog", sandbox.path("log"));
  const std::string listing = sandbox.output("stipple pmcstat -R log");
  EXPECT_THAT(listing, StartsWith(R"(initlog   0xa000000 "GENERIC"
allocatedyn 0xf00 "cpu-clock" 0x180
create    100 0 "app"
thr-create 100 100 0 "app"
)"));
  EXPECT_THAT(listing, ContainsRegex("\ncallchain 100 0xf00 0 3 u\n(\\.\\.\\.       0x[0-9a-f]+\n){3}callchain"));
  EXPECT_EQ(sandbox.output("gzip < log | stipple pmcstat -R -"), listing);

  const Outcome cut = sandbox.run("head -c -20 log > cut; stipple pmcstat -R cut");
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.err, HasSubstr("damaged at offset"));
  EXPECT_EQ(cut.out, listing.substr(0, listing.rfind("callchain")));
}

TEST(Pmcstat, SamplesIntoALogAndReadsIt) {
  const Sandbox sandbox;
  sandbox.output("ln -s \"$(command -v stipple)\" pmcstat; ./pmcstat -d -n 2000000 -P cpu-clock,usr -O log shares 0.2");
  EXPECT_THAT(sandbox.output("./pmcstat -R log -G -"),
              ContainsRegex("half @ [^\n]*/shares\n 100.0%  \\[[0-9]+\\] +main\n"));
  const int samples = std::stoi(sandbox.output("./pmcstat -R log -G - | sed -n 's/^@ cpu-clock:u .//p'"));
  EXPECT_NEAR(samples, 100, 50);
  EXPECT_EQ(std::stoi(sandbox.output("./pmcstat -R - < log | grep -c ^callchain")), samples);
  EXPECT_THAT(sandbox.output("./pmcstat -P cpu-clock -G graph shares 0.1; cat graph"), HasSubstr("half @ "));
}

TEST(Pmcstat, ALogOnStandardOutputStillGetsItsVerdict) {
  const Sandbox sandbox;
  EXPECT_THAT(sandbox.run("stipple pmcstat -v -P cpu-clock -O /dev/stdout true > log").err, HasSubstr("Verdict"));
  EXPECT_THAT(sandbox.output("stipple info log"), HasSubstr("cpu-clock"));
}

TEST(Pmcstat, AFailedStartAnalysesNoOlderLog) {
  const Sandbox sandbox;
  sandbox.output("stipple pmcstat -P cpu-clock -O log shares 0.1");
  EXPECT_EQ(sandbox.run("stipple pmcstat -P cpu-clock -O log -G graph ./absent").err,
            "stipple: cannot run ./absent: no such file\n");
  EXPECT_EQ(sandbox.run("stipple pmcstat -P cpu-clock -G . touch ran").err,
            "stipple: cannot write .: Is a directory\n");
  EXPECT_EQ(sandbox.output("ls"), "log\n");
}

TEST(Pmcstat, CountsOnStandardErrorBesideTheCommand) {
  const Sandbox sandbox;
  const Outcome outcome =
      sandbox.run("stipple pmcstat -p task-clock -p page-faults sh -c 'echo out; echo error >&2; exit 3'");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "out\n");
  EXPECT_THAT(outcome.err, ContainsRegex("error\n#    p/task-clock   p/page-faults \n +[1-9][0-9]+ +[1-9][0-9]+ \n$"));
}

TEST(Pmcstat, CountsInIntervalsUntilTheTimeIsUp) {
  const Sandbox sandbox;
  const std::string counts =
      sandbox.output("stipple pmcstat -C -w 0.05 -l 0.6 -p task-clock -o counts shares 60; cat counts");
  EXPECT_THAT(counts, MatchesRegex("# +p/task-clock \n( +[0-9]+ \n){2,12}"));
  EXPECT_EQ(sandbox.run("tail -n +2 counts | sort -nc").status, 0);
}

TEST(Pmcstat, OutputsMayShareAStreamAndSayWhenTheyReplaceTheLog) {
  const Sandbox sandbox;
  known_stacks().write("pprof", sandbox.path("log"));
  sandbox.output("for to in - /dev/null /dev/stdout; do stipple pmcstat -R log -G $to -F $to >all || exit; done");
  EXPECT_THAT(sandbox.output("cp log copy; stipple pmcstat -R log -G log 2>&1; cmp copy log.old"),
              HasSubstr("-G names the log"));
}

TEST(Pmcstat, RefusesByName) {
  const Sandbox sandbox;
  for (const auto& [words, message] : std::map<std::string, std::string>{
           {"-R log -g", "-g is not supported"},
           {"-R log -G out -F ./out", "-G and -F both name out"},
           {"-R log -F out -o out", "-F and -o both name out"},
           {"-R log -m out", "-m is not supported"},
           {"-E -p cycles true", "-E is not supported"},
           {"-N -P cycles true", "-N is not supported"},
           {"-U -P cycles true", "-U"},
           {"-T -P cycles -O log true", "a live -T takes no -O"},
           {"-P cycles,edge true", "'edge'"},
           {"-P cycles -n 5 true", "-n holds only"},
           {"-P cycles -p cycles true", "one run counts"},
           {"-P cycles", "need a command"},
       }) {
    const Outcome outcome = sandbox.run("stipple pmcstat " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace stipple::test
