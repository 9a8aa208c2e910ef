// Many files as one profile, and --since and --until.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "agent/made.h"
#include "base/error.h"
#include "cli/dates.h"
#include "model/details.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;

class Merge : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(box.path("day/late"));
    write("day/b.stipple", 0, "main;first", 3);
    write("day/a.stipple", 1, "main;second", 5);
    write("day/late/c.stipple", 2, "main;first", 7);
  }

  void write(const std::string& name, uint64_t seconds, const char* stack, uint64_t count) const {
    LoadedProfile made = recording_at(seconds, {{"host", "web1"}, {"series", "1"}});
    made.add_samples(stack, count);
    made.profile.quality[Counter::kLostRingFull] = count * 10;
    made.profile.quality[Counter::kStackWindow] = 1000 * count;
    made.write("stipple", box.path(name));
  }
  std::string folded(const std::string& arguments) const {
    return box.output("stipple export --to folded " + arguments);
  }
  nlohmann::json report(const std::string& arguments) const {
    return nlohmann::json::parse(box.output("stipple report --json " + arguments));
  }

  Sandbox box;
};

TEST_F(Merge, FilesFoldersAndPatternsAddUp) {
  for (const char* names : {"day", "day/*.stipple day/late", "'day/*.stipple' -e cpu-clock day/late day/a.stipple"}) {
    EXPECT_EQ(folded(names), "app;main;first 10\napp;main;second 5\n") << names;
  }
  const auto whole = report("day");
  EXPECT_EQ(whole["lost"], 150);
  EXPECT_EQ(whole["counters"]["stack_window"], 3000);
  EXPECT_EQ(whole["started"], kFirstDate);
  EXPECT_EQ(whole["duration"], 3 * kSecond);
  EXPECT_EQ(whole["facts"], (nlohmann::json{{"files", "3"}, {"host", "web1"}}));
  box.output("stipple view day -o page.html; stipple export --to stipple -o all day");
  EXPECT_EQ(box.output("stipple export --to csv all"), box.output("stipple export --to csv day"));
}

TEST_F(Merge, ProbesAndPmcstatTakeFoldersAndPatterns) {
  const std::string probe = R"(stipple probe -qn 'profile-1000 { @ = count(); } END { printa("%@d", @); }' )";
  for (const auto& [name, samples] : {std::pair{"day", "15"}, {"'day/*.stipple'", "8"}, {"'day/a*'", "5"}}) {
    EXPECT_EQ(box.output(probe + "-i " + name), fmt::format("{}\n", samples));
    EXPECT_THAT(box.output(fmt::format("stipple pmcstat -R {} -G -", name)),
                HasSubstr(fmt::format("[{} samples]", samples)));
    EXPECT_EQ(box.output(fmt::format("stipple pmcstat -R {} | grep -c ^callchain", name)),
              fmt::format("{}\n", samples));
  }
  EXPECT_EQ(box.run("stipple probe -n 'tick-1s { exit(7); }' -i day").status, 7);
  EXPECT_THAT(box.run(probe + "-i day -o day/a.stipple").err, HasSubstr("day/a.stipple, which this run reads"));
  EXPECT_THAT(box.run("stipple pmcstat -R day -G day/a.stipple").err, HasSubstr("-G names the log"));
}

TEST_F(Merge, AnnotateTellsBothReadingsOfALoneWord) {
  const auto error = [&](const std::string& words) {
    return box.run("stipple annotate " + words + " 2>&1 | tail -1").out;
  };
  const std::string absent = "stipple: there is no profile.stipple here in which to look for a function ";
  EXPECT_EQ(error("../no.stipple"), absent + "'../no.stipple'; nor is there a file ../no.stipple\n");
  EXPECT_EQ(error("day"), absent + "'day'; if you mean a profile of that name, write ./day\n");
  box.output("cp day/a.stipple profile.stipple; mkdir second");
  EXPECT_EQ(error("no.stipple"), "stipple: no function 'no.stipple' was sampled; nor is there a file no.stipple\n");
  EXPECT_EQ(error("day"), "stipple: no function 'day' was sampled; if you mean a profile of that name, write ./day\n");
  EXPECT_EQ(error("day profile.stipple"), "stipple: no function 'day' was sampled\n");
  EXPECT_THAT(box.output("stipple annotate 'day/*.stipple'"), testing::StartsWith("8 samples"));
  EXPECT_THAT(box.output("stipple annotate second"), testing::StartsWith("5 samples"));
}

TEST_F(Merge, DatesCutBetweenTwoSamples) {
  EXPECT_EQ(folded("day --since @1700000001.002 --until 2023-11-14T22:13:22.004Z"),
            "app;main;first 4\napp;main;second 3\n");
  EXPECT_EQ(folded("day/a.stipple --until @1700000001.001"), "app;main;second 1\n");
  EXPECT_EQ(folded("day --since @1700000001 --time 1,"), "app;main;first 7\n");
  const auto middle = report("day --since @1700000001 --until @1700000002");
  EXPECT_EQ(middle["samples"], 5);
  EXPECT_EQ(middle["lost"], 50);
  EXPECT_EQ(middle["duration"], kSecond);
}

TEST_F(Merge, DatesCutAWait) {
  LoadedProfile made = recording_at(0, {});
  made.add_samples("main;nap", 1);
  made.samples.back().event = made.profile.append(Event{"waiting", "nanoseconds"});
  made.samples.back().cpu = kUnknownCpu;
  made.samples.back().time = made.profile.origin.start_time + 800 * kMillisecond;
  made.samples.back().period = 700 * kMillisecond;
  made.write("stipple", box.path("nap.stipple"));
  const std::string wall = "--wall --weight period nap.stipple ";
  EXPECT_EQ(folded(wall + "--since @1700000000.2 --until @1700000000.5"), "app;main;nap 300000000\n");
  EXPECT_EQ(folded(wall + "--since @1700000000.7"), "app;main;nap 100000000\n");
  EXPECT_THAT(box.run("stipple report --wall nap.stipple --until @1700000000.05").err,
              testing::Not(testing::HasSubstr("no event")));
}

TEST_F(Merge, SamplesKeepTheirWeightAtAnyRate) {
  LoadedProfile slow = recording_at(3);
  slow.profile.append(Event{"page-faults"});
  const EventId clock = slow.profile.append(Event{"cpu-clock", std::string(Event::kNanoseconds), 10});
  slow.add({.time = kSecond,
            .period = 100 * kMillisecond,
            .stack = slow.stack("main;second"),
            .thread = slow.profile.intern(Thread{100, 100, "app", "app"}),
            .event = clock});
  slow.write("stipple", box.path("day/slow.stipple"));
  EXPECT_EQ(folded("day"), "app;main;first 10000000\napp;main;second 105000000\n");
  EXPECT_THAT(box.output("stipple report day"), HasSubstr("16 samples of cpu-clock ("));
}

TEST_F(Merge, AnEventThatAFileHasTwiceStaysTwo) {
  LoadedProfile made = recording_at(0, {});
  made.add_samples("main", 2);
  Sample again = made.samples.back();
  again.event = made.profile.append(made.profile[again.event]);
  made.samples.push_back(again);
  made.write("stipple", box.path("twice"));
  const auto events = nlohmann::json::parse(box.output("cp twice copy; stipple info --json twice copy"))["events"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0]["samples"], 4);
  EXPECT_EQ(events[1]["samples"], 2 * again.count);
}

TEST_F(Merge, AnOutputDestroysNoInput) {
  box.output("cp day/a.stipple p; cp day/b.stipple p.old; ln -s p link");
  for (const char* command : {"export --to stipple -o p", "export --to svg -o link", "archive -o p", "view -o ./p"}) {
    EXPECT_THAT(box.run(fmt::format("stipple {} p.old", command)).err, HasSubstr("and so destroy that input"))
        << command;
    box.output("cmp p day/a.stipple; cmp p.old day/b.stipple");
  }
}

TEST_F(Merge, AnArchiveAmongItsInputsGetsAWarning) {
  const std::string before = box.output("ln -s . day/here; find day");
  for (const char* name : {"'*.stipple'", "'l*'", ".", "./", "late/.", "late/..", "here"}) {
    const Outcome outcome = box.run(fmt::format("rm -rf copy; cp -a day copy; cd copy; stipple archive {}", name));
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_THAT(outcome.err, HasSubstr("count them twice")) << name;
  }
  EXPECT_EQ(box.output("stipple archive day/; find day"), before);
  EXPECT_EQ(report("day.stipple")["samples"], 15);
  box.output("mv day all.stipple; stipple archive all.stipple; test -f all.stipple.stipple");
}

TEST_F(Merge, WhatAFolderStandsForIsToldWhereItMayMislead) {
  const std::string merge = "stipple export --to stipple -o day/all.stipple day";
  EXPECT_EQ(box.run(merge).err.find("among the inputs"), std::string::npos);
  EXPECT_THAT(box.run(merge).err, HasSubstr("The present day/all.stipple is among the inputs."));
  EXPECT_THAT(box.run("stipple diff --base 'day/?.stipple' --new day/late").err,
              HasSubstr("day/?.stipple is 2 files added up as one run"));
  EXPECT_THAT(box.run("stipple export --to perf -o day/data day/late; cp day/data day/data.0; stipple info day").err,
              HasSubstr("Only the .stipple files in day are read"));
}

TEST_F(Merge, OfOperfsSessionsOnlyTheCurrentOneCounts) {
  box.output(R"(mkdir -p op/oprofile_data/samples/{current,previous}; cd op/oprofile_data/samples
    cp ../../../day/a.stipple current/run1.stipple; cp ../../../day/b.stipple previous/run1.stipple)");
  const auto expect = [&](const std::string& name, const char* stacks) {
    const Outcome outcome = box.run("stipple export --to folded " + name);
    EXPECT_EQ(outcome.out, stacks) << name;
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr("Only the"))) << name;
  };
  for (const char* name : {"op", "op/oprofile_data", "op/oprofile_data/", "op/oprofile_data/samples/.", "'op/o*'"}) {
    expect(name, "app;main;second 5\n");
  }
  expect("op/oprofile_data/samples/previous", "app;main;first 3\n");
  expect("'op/oprofile_data/samples/*'", "app;main;first 3\napp;main;second 5\n");
  box.output("cp day/late/c.stipple op/oprofile_data/samples/current/run2.by-cpu.stipple");
  expect("op/oprofile_data", "app;main;first 7\napp;main;second 5\n");
  EXPECT_THAT(box.run("mkdir op/oprofile_data/samples/current/{root}; stipple info op").err, HasSubstr("Only the"));

  box.output("mkdir samples; mv day/late samples/current; mv day samples/older");
  expect("samples", "app;main;first 10\napp;main;second 5\n");
  for (const char* change :
       {"mv c.stipple run1.stipple", "mkdir host; mv run1.stipple host", "mv ../older ../previous"}) {
    box.output(std::string("cd samples/current; ") + change);
    expect("samples", "app;main;first 10\napp;main;second 5\n");
  }
}

TEST_F(Merge, BranchesKeepTheirNames) {
  LoadedProfile made = recording_at(3);
  made.add_samples("jumper");
  Details details{.branches = {{1, 2}}};
  details.branch_frames = {made.profile[made.stack("from")].frame, made.profile[made.stack("to")].frame};
  ByteWriter payload;
  details.encode(payload);
  made.samples[0].payload = payload.view();
  made.write("stipple", box.path("day/branch.stipple"));
  box.output("stipple export --to stipple -o all day");
  const LoadedProfile all = LoadedProfile::read(box.path("all"));
  details.decode(all.samples.back().payload);
  EXPECT_EQ(all.profile.function_of(details.branch_frames.at(0)).name, "from");
  EXPECT_EQ(all.profile.function_of(details.branch_frames.at(1)).name, "to");
}

TEST_F(Merge, FormatsMixButDatesNeedDatedFiles) {
  box.write("plain", "main;text 4\n");
  box.output("stipple export --to pprof -o old.pb.gz day/a.stipple");
  EXPECT_EQ(report("plain day")["samples"], 19);
  EXPECT_EQ(report("plain day")["format"], "mixed");
  EXPECT_EQ(report("old.pb.gz day --since @1700000001")["samples"], 17);
  EXPECT_THAT(box.run("stipple report day plain --since 1h").err, HasSubstr("plain has no date"));
}

TEST_F(Merge, SumsDoNotWrapAround) {
  for (const char* name : {"one", "two"}) box.write(name, "a;b 9223372036854775808\n");
  const auto merged = report("one two");
  EXPECT_EQ(merged["samples"], uint64_t{1} << 63);
  EXPECT_THAT(merged["verdict"]["notes"].dump(), HasSubstr("more than 64 bits"));
}

TEST_F(Merge, DamageIsNamed) {
  box.output("echo '?' >day/junk.stipple; truncate -s -3 day/a.stipple");
  const std::string notes = report("day")["verdict"]["notes"].dump();
  EXPECT_THAT(notes, HasSubstr("A file was left out: day/junk.stipple is not a profile"));
  EXPECT_THAT(notes, HasSubstr("day/a.stipple is incomplete"));
  EXPECT_EQ(report("day")["samples"], 15);
  EXPECT_EQ(box.run("stipple report day/*.stipple").status, 1);
}

TEST_F(Merge, WrongCallsSayWhy) {
  box.output("mkdir empty");
  for (const auto& [arguments, message] : {std::pair{"day --since 1h", "no file covers those dates"},
                                           {"day --until 2020-01-01", "no file covers those dates"},
                                           {"day --since 1h --until 2h", "--until must be later"},
                                           {"day --since soon", "--since takes a date"},
                                           {"day - <day/a.stipple", "save standard input to a file"},
                                           {"empty", "empty holds no recordings"},
                                           {"day empty", "empty holds no recordings"},
                                           {"day missing", "cannot open missing"}}) {
    const Outcome outcome = box.run(std::string("stipple report ") + arguments);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
  }
}

TEST_F(Merge, FlagsOfOneKindTakeTheSameUnits) {
  EXPECT_EQ(folded("day --time 1s,0.025m --debuginfod-timeout 1m"), "app;main;second 5\n");
  EXPECT_EQ(folded("day --time 0s,1s"), "app;main;first 3\n");
  EXPECT_EQ(report("day --min-percent 40%"), report("day --min-percent 40"));
  // Flags are judged in their order, so the error is about the last.
  for (const char* words : {"top --window 1m --interval 2s", "pmcstat -w 1m", "c2c --line-size 1K",
                            "decode ibs --skip 1K", "archive --min-percent 1%"}) {
    EXPECT_THAT(box.run(fmt::format("stipple {} --wrong", words)).err, HasSubstr("there is no flag --wrong")) << words;
  }
  for (const char* words : {"report --time 1x,", "report --time -1s,", "report --time ,99999d", "mem --page-size 3M",
                            "mem --page-size M", "mem --page-size 16777217T", "top --window 0s"}) {
    EXPECT_THAT(box.run(fmt::format("stipple {}", words)).err, HasSubstr(" takes a ")) << words;
  }
}

TEST(Dates, EveryForm) {
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  const auto date = [](const char* text) { return parse_date(text, "--since", kFirstDate); };
  for (const char* text :
       {"2023-11-14 23:13:20", "2023-11-14T22:13:20Z", "2023-11-14 17:13:20-05:00", "23:13:20", "@1700000000", "0s"}) {
    EXPECT_EQ(date(text), kFirstDate) << text;
  }
  EXPECT_EQ(date("23:13"), date("20s"));
  EXPECT_EQ(date("1.5h"), kFirstDate - 5400 * kSecond);
  EXPECT_EQ(date("23:13:20.25"), kFirstDate + 250 * kMillisecond);
  EXPECT_EQ(date("2023-07-01"), date("2023-06-30T22:00Z"));
  for (const char* text : {"", "15", "-1h", "2023-04-31", "25:00", "2023-11-14 x", "1960-01-01", "9999-01-01", "@1Z"}) {
    EXPECT_THROW(date(text), UsageError) << text;
  }
  unsetenv("TZ");
  tzset();
}

}  // namespace
}  // namespace stipple::test
