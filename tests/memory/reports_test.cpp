// The reports on generated recordings, whose truth generate.py states, with perf as a second judge.
#include "memory/generated.h"

namespace stipple::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Mem = Generated;
using Sharing = Generated;
using Report = Generated;

TEST_F(Mem, LevelsHaveTheCountsAndWeightsThatPerfMemShows) {
  generate("sharing");
  EXPECT_EQ(query("mem sharing.data",
                  R"jq(.events[0].tables[0].rows[] | "\(.access) \(.level) \(.samples) \(.latency.total)")jq"),
            "load L1 8 40\nload L3 70 10500\nload RAM 2 1200\nload remote cache 20 6000\nstore L1 18 null\n"
            "store L1 miss 12 null\n");
  EXPECT_EQ(query("mem sharing.data --samples", R"jq("\(.address) \(.latency // 0) \(.data_source)")jq"),
            box.output("perf mem -x, -D report -i sharing.data | awk -F, '!/^#/ { print $4, $5, $6 }'"));
}

TEST_F(Mem, ShowsPercentilesAHistogramAndEachTable) {
  generate("sharing");
  EXPECT_EQ(
      query("mem sharing.data", ".events[0] | (.latency | .p50, .p90, .p99, .max), [.histogram[].samples] | @text"),
      "150\n300\n600\n600\n[8,0,0,0,20,50,20,2]\n");
  const std::string text = box.output("stipple mem sharing.data");
  EXPECT_THAT(text, HasSubstr("Latency of 100 samples, in cycles: median 150, p90 300, p99 600, longest 600\n"));
  EXPECT_THAT(text, ContainsRegex("128-255 +50  #{40}\n"));
  EXPECT_THAT(text, ContainsRegex("1.54% +2 +6.76% +600 +600 +600  L2 miss\n"));
  EXPECT_THAT(text, ContainsRegex("69.23% +90 +67.64% +200 +300 +300  counters +count\n"));
  EXPECT_THAT(text, ContainsRegex("23.08% +30 +25.37% +150 +150 +150  counters.c:12 +add\n"));
  EXPECT_EQ(query("mem sharing.data --by page", "[.events[0].tables[0].rows[].samples] | @text"), "[120,2,8]\n");
  EXPECT_EQ(query("mem sharing.data --page-size 2M", "."), query("mem sharing.data --page-size 2097152", "."));
  EXPECT_EQ(query("mem sharing.data --by page --page-size 2097152", ".events[0].tables[0].rows[].page"),
            "0x555500000000\n");
  EXPECT_EQ(query("mem sharing.data --by thread --function fill", ".events[0].tables[0].rows[].thread"), "worker3\n");
}

TEST_F(Mem, ARecordingKeepsEveryDetail) {
  generate("ibs");
  box.output("stipple export --to stipple -o ibs.stipple ibs.data");
  for (const std::string command : {"mem", "c2c", "report --branches", "report -e IBS_OP_LOAD"}) {
    EXPECT_EQ(query(command + " ibs.stipple", "del(.format)"), query(command + " ibs.data", "del(.format)"));
  }
  EXPECT_EQ(
      query("mem ibs.stipple", R"jq(.events[0] | .other_samples, (.tables[0].rows[] | "\(.level) \(.latency.p50)"))jq"),
      "20\nremote cache 120\nL1 null\n");
}

TEST_F(Mem, PageFaultsShowWhoTouchesWhichPages) {
  box.output("perf record -q -N -e page-faults:u -c 1 -d -o faults.data ./counters");
  box.output("stipple record -q --mem -e page-faults -o faults.stipple -- ./counters");
  for (const std::string command : {"mem faults.data", "mem faults.stipple"}) {
    EXPECT_EQ(
        query(command + " --by line", R"jq(.events[0].tables[0].rows[0] | "\(.function) \(.line) \(.samples)")jq"),
        "fill 15 200\n");
    EXPECT_EQ(query(command + " --by page --function fill", ".events[0].tables[0].rows | length"), "200\n");
  }
  const std::string text = box.output("stipple mem faults.data");
  EXPECT_THAT(text, HasSubstr("Not known for any of these samples: access,level; tlb"));
  EXPECT_THAT(text, Not(HasSubstr("Median")));
  EXPECT_THAT(box.run("stipple c2c faults.data").err, HasSubstr("has a data source"));
}

TEST_F(Mem, WhatCannotBeShownIsAnError) {
  generate("aborts");
  generate("sharing");
  for (const auto& [command, status, message] : std::initializer_list<std::tuple<std::string, int, std::string>>{
           {"mem aborts.data", 1, "none of the 20 samples has a data address"},
           {"mem --samples aborts.data", 1, "stipple record --mem"},
           {"report --branches aborts.data", 1, "has a branch"},
           {"report --transactions sharing.data", 1, "has transaction flags"},
           {"mem sharing.data --thread nobody", 1, "no samples match the filters"},
           {"report sharing.data -e IBS_OP_LOAD", 1, "need IBS samples"},
           {"mem sharing.data --by colour", 2, "not 'colour'"},
           {"c2c sharing.data --line-size 48", 2, "a power of two"},
           {"report --branches --top-down sharing.data", 2, "--top-down"}}) {
    const Outcome outcome = box.run("stipple " + command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Sharing, LinesAndCountsAreThoseOfPerfC2c) {
  generate("sharing");
  box.output("perf c2c report --stdio -i sharing.data > perf.txt");
  EXPECT_EQ(
      query("c2c sharing.data", ".locked, .loads, .local_modified, .remote_modified, .stores, .store_misses"),
      box.output("awk '/^  (Locked Load|Load Operations|Load (Local|Remote) HITM|Store Operations|Store L1D Miss)/"
                 "{ print $NF }' perf.txt"));
  EXPECT_EQ(
      query("c2c sharing.data", R"jq(.lines[] | "\(.address) \(.local_modified) \(.remote_modified) \(.stores)")jq"),
      box.output("awk '$2 ~ /^0x/ { print $2, $7, $8, $11 }' perf.txt"));
}

TEST_F(Sharing, FalseIsToldFromTrue) {
  generate("sharing");
  generate("ibs");
  const std::string_view verdicts = R"jq(.lines[] | "\(.sharing) \(.threads) \(.contended) \([.uses[].offset])")jq";
  EXPECT_EQ(query("c2c sharing.data", verdicts), "false 3 60 [0,8,16]\ntrue 3 30 [0,0,0]\n");
  EXPECT_EQ(query("c2c sharing.data --line-size 4096", ".lines[].sharing"), "mixed\n");
  EXPECT_EQ(query("c2c sharing.data --thread worker0", ".lines[].sharing"), "unknown\nunknown\n");
  EXPECT_EQ(query("c2c ibs.data", verdicts), "false 2 20 [0,8]\n");
  const std::string text = box.output("stipple c2c sharing.data");
  EXPECT_THAT(text, ContainsRegex("#1 at 0x[0-9a-f]+: false sharing"));
  EXPECT_THAT(text, ContainsRegex("0x10 +20 +300 +20 +10 +102  worker2 .* counters.c:10  count\n"));
  EXPECT_THAT(box.output("stipple c2c sharing.data --thread worker3"),
              HasSubstr("No cache line was seen to be contended"));
}

TEST_F(Report, EveryViewHasTheWholeVerdict) {
  generate("ibs");
  generate("aborts");
  const std::string verdict = query("report ibs.data", ".verdict");
  EXPECT_THAT(verdict, HasSubstr("too few for exact shares"));
  for (const std::string view : {"mem", "c2c", "report --branches"}) {
    EXPECT_EQ(query(view + " ibs.data", ".verdict"), verdict) << view;
  }
  EXPECT_EQ(query("report --transactions aborts.data", ".verdict"), query("report aborts.data", ".verdict"));
}

TEST_F(Report, TransactionsByCauseAgreeWithPerf) {
  generate("aborts");
  EXPECT_EQ(query("report --transactions aborts.data",
                  R"jq(.events[0].causes[] | "\(.cause) \(.code) \(.samples) \(.elided)")jq"),
            "conflict null 12 3\nwrite capacity null 5 0\nexplicit 254 2 0\nexternal null 1 0\n");
  EXPECT_EQ(
      query("report --transactions aborts.data",
            R"jq(.events[0].rows[] | "\(.samples) \(.function) \(.cycles / .timed) \(.cause)")jq"),
      box.output("perf report --stdio -q -n -t, -s sym,local_weight,transaction -i aborts.data | awk -F ' *, *' 'NF {"
                 "print $2, substr($3, 5), $4, /CON/ ? \"conflict\" : /CAP-WRITE/ ? \"write capacity\" :"
                 "/:fe/ ? \"explicit\" : \"external\" }'"));
  EXPECT_THAT(box.output("stipple report --transactions aborts.data"),
              ContainsRegex("60.00% +12 +3 +12 +250  conflict\n"));
}

TEST_F(Report, BranchesComeFromStacksOrFromIbs) {
  generate("branches");
  generate("ibs");
  const std::string_view rows = R"jq(.events[0].rows[] | "\(.seen) \(.taken) \(.mispredicted) \([.targets[].seen])")jq";
  EXPECT_EQ(query("report --branches branches.data", rows), "30 30 0 [30]\n10 10 5 [7,3]\n");
  EXPECT_EQ(query("report --branches ibs.data", rows), "20 15 5 [15]\n");
  EXPECT_THAT(box.output("stipple report --branches ibs.data"),
              ContainsRegex("20 +15 +5 +25.00%  counters.c:[0-9]+  fill "));
}

TEST_F(Report, DerivedIbsEventsWorkInAnyReport) {
  generate("ibs");
  EXPECT_EQ(query("report ibs.data -e ibs_op_mispredicted_branch -e IBS_OP_DC_LOAD_LAT -e IBS_OP_LOCKED",
                  R"jq(.events[] | "\(.name) \(.samples) \(.period) \(.rows[0].function)")jq"),
            "IBS_OP_MISPREDICTED_BRANCH 5 5000 fill\nIBS_OP_DC_LOAD_LAT 20 2400 count\n");
  EXPECT_EQ(query("report ibs.data -e IBS_OP_LOAD", ".samples"), "60\n");
  EXPECT_EQ(query("mem ibs.data -e IBS_OP_STORE", R"jq(.events[] | "\(.name) \(.samples)")jq"), "IBS_OP_STORE 20\n");
  EXPECT_EQ(box.output("stipple export --to folded -e IBS_OP_TAKEN_BRANCH ibs.data"), "worker0;fill 15\n");
}

}  // namespace
}  // namespace stipple::test
