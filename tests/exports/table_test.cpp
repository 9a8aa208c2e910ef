// csv, jsonl and the export command.
#include <fmt/core.h>

#include "base/clock.h"
#include "exports/fixtures.h"
#include "formats/catalog.h"

namespace stipple::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using TableExport = ExportTest;
using ExportCommand = ExportTest;

const std::string kHeader =
    "host,time,elapsed_ns,pid,process,tid,thread,cpu,event,unit,samples,period,function,module,stack,cgroup,service,"
    "labels\n";

TEST_F(TableExport, ARowStandsAlone) {
  EXPECT_THAT(write(plain_profile(), "csv"), IsEmpty());
  EXPECT_EQ(
      output("head -3 out"),
      kHeader +
          R"("web1","2023-11-14T22:13:20.999000Z",0,100,"app",100,"app",0,"cpu-clock","nanoseconds",1,1000000,"parse","/bin/app","main;parse",,,""
"web1","2023-11-14T22:13:21.000000Z",1000000,100,"app",100,"app",0,"cpu-clock","nanoseconds",1,1000000,"parse","/bin/app","main;parse",,,""
)");
  EXPECT_THAT(write(two_event_profile(), "jsonl"),
              ElementsAre("This format leaves out the samples' hardware details."));
  EXPECT_EQ(
      output("tail -1 out"),
      R"({"host":"web1","time":"2023-11-14T22:13:21.999000Z","elapsed_ns":1000000030,"pid":100,"process":"app",)"
      R"("tid":101,"thread":"worker","cpu":3,"event":"page-faults","unit":null,"samples":1,"period":30,)"
      R"("function":"touch","module":"/bin/app","stack":["main","touch"],"cgroup":null,"service":null,"labels":[]})"
      "\n");
}

TEST_F(TableExport, WhatTheSourceLacksStaysEmpty) {
  write(bare_profile(), "csv");
  EXPECT_EQ(sandbox.read("out"), kHeader + R"(,,,,,,,,"samples",,7,7,"b",,"a;b",,,""
,,,,,,,,"samples",,2,2,"a",,"a",,,""
,,,,,,,,"samples",,1,1,,,"",,,""
)");
  write(LoadedProfile(), "csv");
  EXPECT_EQ(sandbox.read("out"), kHeader);
}

TEST_F(TableExport, InlinedFramesCanBeLeftOut) {
  write(inlined_profile(), "csv");
  EXPECT_THAT(sandbox.read("out"), HasSubstr(R"("helper","/bin/app","main;outer;helper")"));
  write(inlined_profile(), "csv", {.inlined_frames = false});
  EXPECT_THAT(sandbox.read("out"), HasSubstr(R"("outer","/bin/app","main;outer")"));
}

TEST_F(TableExport, NoNameBecomesAFormula) {
  write(profile_of_names({"=A1", "+1", "-[a b]", "@SUM", " =1", "\t=1", "a;=1", "a-b"}), "csv");
  EXPECT_EQ(output("sed -n 2p out"), R"("'=A1",,,1,"'=A1",1,"'=A1",,"'=A1","'=A1",1,1,"'=A1","'=A1","'=A1",,,"")"
                                     "\n");
  EXPECT_EQ(output("tail -n +3 out | cut -d, -f13,15"), R"("'+1","'+1"
"'-[a b]","'-[a b]"
"'@SUM","'@SUM"
" '=1"," '=1"
"\x09=1","\x09=1"
"a;'=1","a:=1"
"a-b","a-b"
)");
}

TEST_F(TableExport, DuckDbQueriesBothAlike) {
  SKIP_WITHOUT("duckdb");
  for (const auto& [format, reader, frames] :
       {std::tuple{"csv", "read_csv", "split(stack, ';')"}, {"jsonl", "read_json", "stack"}}) {
    write(two_event_profile(), format);
    EXPECT_EQ(output(fmt::format(R"(duckdb -csv -noheader -c "select host, event, sum(samples), sum(period),
        epoch_ms(min(time::timestamptz)), max(len({})) from {}('out') group by all order by all")",
                                 frames, reader)),
              "web1,cpu-clock,10,10000000,1700000000999,4\nweb1,page-faults,2,40,1700000001999,2\n");
  }
}

TEST_F(TableExport, DuckDbReadsHostileNames) {
  SKIP_WITHOUT("duckdb");
  write(hostile_profile(), "csv");
  EXPECT_EQ(output(R"sh(duckdb -list -noheader -c "select function from read_csv('out') limit 5")sh"),
            "]]></script><script>alert(1)</script>&\"\\\\x0a\\x1b\ufffd\n'=1+1\n(7) a;b\ncaf\u00e9\uffff\nnul\\x00\n");
  write(hostile_profile(), "jsonl");
  EXPECT_EQ(output(R"sh(duckdb -list -noheader -c "select hex(right(stack[1], 4)) from read_json('out')")sh"),
            "5C0A1BEFBFBD\n3D312B31\n20613B62\n6166C3A9EFBFBF\n6E756C00\n\n");
}

TEST_F(TableExport, RowsAreWrittenAsTheyCome) {
  const LoadedProfile made = plain_profile();
  for (const Writer* writer : all_writers()) {
    if (writer->name != "csv" && writer->name != "jsonl") continue;
    // This kind of path is written in place.
    const Descriptor rows = create_temporary_file();
    const std::string path = fmt::format("/dev/fd/{}", rows.get());
    Output file = Output::create(path);
    const auto exporter = writer->create(made.profile, {}, file);
    for (int i = 0; i < 2000; ++i) exporter->add(made.samples[0]);
    EXPECT_GT(read_file(path).value_or("").size(), 100'000U) << writer->name;
  }
}

TEST_F(ExportCommand, TextThatIsOutOfOrderLastsFromItsEarliestSample) {
  sandbox.write("in",
                "a 1 5.0: 1 cycles:\n\t1 f (m)\n\na 1 3.0: 1 cycles:\n\t1 f (m)\n\na 1 6.0: 1 cycles:\n\t1 f (m)\n\n");
  for (const char* command : {"stipple info in", "stipple export --to pprof in | stipple info -"}) {
    EXPECT_THAT(output(command), ::testing::ContainsRegex("duration +3.000 s")) << command;
  }
}

TEST_F(ExportCommand, FiltersDoNotMoveTheStartOfAProfileThatStatesNone) {
  LoadedProfile made = two_event_profile();
  made.profile.origin = {};
  made.samples.front().time = kSecond;
  for (const std::string format : {"perf-script", "stipple"}) {
    made.write(format, sandbox.path("in"));
    for (const std::string filter : {"--time 1,2", "--thread worker"}) {
      EXPECT_EQ(output("stipple export --to csv in " + filter + " | cut -d, -f3"),
                "elapsed_ns\n1000000010\n1000000030\n")
          << format << ' ' << filter;
    }
    EXPECT_EQ(
        output("stipple export --to stipple -o cut in --thread worker; stipple export --to csv cut | cut -d, -f3"),
        "elapsed_ns\n1000000010\n1000000030\n");
  }
}

TEST_F(ExportCommand, NamesTheFormats) {
  const Outcome missing = sandbox.run("stipple export");
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("choose a format with --to: callgrind, csv, firefox"));
  const Outcome wrong = sandbox.run("stipple export --to png");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("there is no format 'png'"));
}

TEST_F(ExportCommand, TellsWhatIsMissingOnStandardError) {
  LoadedProfile made = two_event_profile();
  made.profile.quality[Counter::kLostRingFull] = 4;
  made.write("stipple", sandbox.path("profile.stipple"));
  const Outcome outcome = sandbox.run("stipple export --to svg");
  EXPECT_THAT(outcome.err, HasSubstr("lost 4 samples"));
  EXPECT_THAT(outcome.err, HasSubstr("timestamps, CPU numbers, thread ids and hardware details."));
  EXPECT_THAT(outcome.err, HasSubstr("leaves out 2 samples of page-faults"));
  EXPECT_THAT(outcome.out, HasSubstr("10 samples of cpu-clock on web1; the recording lost 4 samples"));
}

TEST_F(ExportCommand, EachFormatNamesWhatItDrops) {
  const auto leaves_out = [](const std::string& what) { return "This format leaves out the samples' " + what + "."; };
  EXPECT_THAT(write(plain_profile(), "folded"), ElementsAre(leaves_out("timestamps and CPU numbers")));
  EXPECT_THAT(write(two_event_profile(), "pprof"),
              ElementsAre(leaves_out("timestamps, CPU numbers and hardware details")));
  EXPECT_THAT(write(two_event_profile(), "perf-script"), ElementsAre(leaves_out("hardware details")));
  for (const char* format : {"folded", "pprof", "perf-script", "stipple"}) {
    EXPECT_THAT(write(bare_profile(), format), IsEmpty()) << format;
  }
}

TEST_F(ExportCommand, ARecordingCanLoseItsInlinedFrames) {
  LoadedProfile made = inlined_profile();
  made.profile.origin.start_time = kSecond;
  made.profile.quality[Counter::kLostRingFull] = 4;
  made.write("stipple", sandbox.path("in"));
  output("stipple export --to stipple --no-inline -o out in");
  const LoadedProfile copy = LoadedProfile::read(sandbox.path("out"));
  EXPECT_EQ(copy.by_stack(), (Counts{{"main;outer", 4}}));
  EXPECT_THAT(copy.profile.frames(), testing::ElementsAreArray(made.profile.frames()));
  EXPECT_EQ(copy.profile.origin, made.profile.origin);
  EXPECT_EQ(copy.profile.quality, made.profile.quality);
  EXPECT_EQ(output("stipple export --to csv out"), output("stipple export --to csv --no-inline in"));
}

TEST_F(ExportCommand, FoldedMergesByNameAndSorts) {
  LoadedProfile made;
  for (const char* stack : {"main;b;x", "main;a", "lib.so!main;b;x", "main;b", "main", "main;lib.so!b;w", "main;b c"}) {
    made.add_samples(stack);
  }
  for (const Thread& thread : {Thread{100, 101, "app"}, Thread{100, 102, "aid"}, Thread{}}) {
    made.add({.period = 1'000'000, .stack = made.stack("main;b"), .thread = made.profile.intern(thread)});
  }
  write(made, "folded");
  EXPECT_EQ(sandbox.read("out"), R"(aid;main;b 1
app;main 1
app;main;a 1
app;main;b 2
app;main;b;w 1
app;main;b;x 2
app;main;b c 1
main;b 1
)");
}

TEST_F(ExportCommand, FiltersApply) {
  two_event_profile().write("stipple", sandbox.path("in"));
  EXPECT_EQ(output("gzip <in | stipple export --to jsonl --event page-faults - | wc -l"), "2\n");
  for (const Writer* writer : all_writers()) {
    const Outcome outcome = sandbox.run(fmt::format("stipple export --to {} --thread nobody -o out in", writer->name));
    EXPECT_EQ(outcome.status, 0) << writer->name << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("No sample passes the filters.")) << writer->name;
  }
}

TEST_F(ExportCommand, AFailureLeavesTheOldFile) {
  plain_profile().write("stipple", sandbox.path("in"));
  sandbox.write("out", "old");
  EXPECT_EQ(sandbox.run("stipple export --to csv --event cycles -o out in").status, 1);
  EXPECT_THAT(sandbox.run("TMPDIR=nowhere stipple export --to perf -o out in").err, HasSubstr("set TMPDIR to another"));
  EXPECT_EQ(output("ls; cat out"), "in\nout\nold");
  EXPECT_THAT(sandbox.run("stipple export --to svg in >/dev/full").err, HasSubstr("No space left"));
}

TEST_F(ExportCommand, KeepsBinaryFormatsOffATerminal) {
  SKIP_WITHOUT("script");
  plain_profile().write("stipple", sandbox.path("in"));
  const Outcome outcome = sandbox.run("script -qec 'stipple export --to perf in' /dev/null");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr("a terminal cannot show"));
}

}  // namespace
}  // namespace stipple::test
