#include <fmt/core.h>

#include "binary/debug_file.h"
#include "inlines/programs.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST_F(Inlines, AreOnByDefaultAndOffOnRequest) {
  record_spin();
  EXPECT_EQ(heaviest(), kWholeStack);
  EXPECT_EQ(heaviest("--no-inline"), kPlainStack);
  const char* top = "stipple report --json {} | jq -c '.events[0].rows[0] | [.function, .inlined]'";
  EXPECT_EQ(sandbox_.output(fmt::format(fmt::runtime(top), "")), "[\"inner\",true]\n");
  EXPECT_EQ(sandbox_.output(fmt::format(fmt::runtime(top), "--no-inline")), "[\"work\",null]\n");
  EXPECT_THAT(sandbox_.output("stipple report --callers inner --function outer"),
              ContainsRegex("inner \\(inlined\\)\n.* outer \\(inlined\\)\n.* work\n"));
  EXPECT_THAT(sandbox_.output("stipple export --to perf-script"),
              ContainsRegex("inner \\(inlined\\)\n[^\n]*/spin.c:2\n[^\n]*outer \\(inlined\\)\n[^\n]*/spin.c:4\n"
                            "[^\n]*work[^\n]*\n[^\n]*/spin.c:6\n[^\n]*main[^\n]*\n[^\n]*/spin.c:11\n"));
}

TEST_F(Inlines, AreAddedOnceToEveryFormatWithAddresses) {
  record_spin();
  sandbox_.output("mkdir copies; cp app copies");
  for (const std::string format : {"stipple", "pprof", "perf", "perf-script", "pmclog"}) {
    for (const char* flag : {"", "--no-inline"}) {
      SCOPED_TRACE(format + flag);
      sandbox_.output(fmt::format("stipple export --to {} {} -o other", format, flag));
      EXPECT_THAT(heaviest("--debug-dir copies other"), EndsWith(kWholeStack));
      EXPECT_THAT(sandbox_.output("stipple report --no-inline --debug-dir copies other"), Not(HasSubstr("inner")));
    }
  }
}

TEST_F(Inlines, AreAddedToWhatPerfRecorded) {
  const Outcome recorded = sandbox_.run(
      "gcc -O2 -g spin.c -o app && perf record --no-buildid-cache -e cpu-clock:u -F 499 --call-graph dwarf ./app");
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record here: " << recorded.err;
  EXPECT_THAT(heaviest("perf.data"), EndsWith(kWholeStack));
}

TEST_F(Inlines, NeverComeFromAnotherBuild) {
  record_spin();
  sandbox_.output("mkdir old; cp app old; sed -i s/inner/other/ spin.c; gcc -O2 -g spin.c -o app");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("No lines or inlined frames for app"), EndsWith(kPlainStack)));
  EXPECT_EQ(heaviest("--debug-dir old"), kWholeStack);
}

TEST_F(Inlines, WithoutABuildIdNeedAnUntouchedFile) {
  record_spin("-g -Wl,--build-id=none");
  EXPECT_EQ(heaviest(), kWholeStack);
  sandbox_.output("sed -i s/inner/other/ spin.c; gcc -O2 -g -Wl,--build-id=none spin.c -o app");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("No lines or inlined frames for app"), EndsWith(kPlainStack)));
  sandbox_.output("rm app");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("No lines or inlined frames for app"), EndsWith(kPlainStack)));
}

TEST_F(Inlines, AStaleOrMissingDebugFileIsReportedUnlessItIsTheSystems) {
  record_spin("-g", "objcopy --only-keep-debug app app.debug; objcopy -g --add-gnu-debuglink=app.debug app");
  EXPECT_EQ(heaviest(), kWholeStack);
  for (const char* change : {"gcc -O1 -g spin.c -o app.debug", "rm app.debug"}) {
    sandbox_.output(change);
    EXPECT_THAT(heaviest(), AllOf(HasSubstr("for lack of the right app.debug"), EndsWith(kPlainStack)));
  }
  const auto file = ElfFile::open(sandbox_.path("app"));
  EXPECT_EQ(expected_debug_file(*file, "/usr/lib/app"), "");
  EXPECT_EQ(expected_debug_file(*file, "/usr/local/lib/app"), "app.debug");
}

TEST_F(Inlines, ABinaryIsNotTakenForTheDebugFileOfTheSameName) {
  record_spin("-g",
              "mkdir .debug; objcopy --only-keep-debug app .debug/app; objcopy -g --add-gnu-debuglink=.debug/app app");
  EXPECT_EQ(heaviest(), kWholeStack);
}

TEST_F(Inlines, ACopyFromBeforeStrippingServesAsTheDebugFile) {
  record_spin("-g", "mkdir store; cp app store; strip app");
  EXPECT_EQ(heaviest("--debug-dir store"), kWholeStack);
}

TEST_F(Inlines, OfAnArchiveStayInAProbeThatSearchesForNames) {
  record_spin();
  const std::string probe = "stipple probe -i profile.stipple -qn 'profile-97 { @[ustack()] = count() }'";
  const std::string plain = sandbox_.output("stipple archive; " + probe);
  EXPECT_EQ(sandbox_.output(probe + " --debug-dir ."), plain);
}

TEST_F(Inlines, NeedOnlyTheDebugFile) {
  record_spin();
  sandbox_.output("mkdir store; objcopy --only-keep-debug app store/app; rm app");
  EXPECT_EQ(heaviest("--debug-dir store"), kWholeStack);
}

TEST_F(Inlines, AStaleOrMissingSplitFileIsReportedAndCostsNoLine) {
  record_spin("-g -gsplit-dwarf");
  EXPECT_EQ(heaviest(), kWholeStack);
  sandbox_.output("mv app kept; sed s/inner/other/ -i spin.c; gcc -O2 -g -gsplit-dwarf spin.c -o app; mv kept app");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("for lack of the right /"), HasSubstr("spin.dwo"), EndsWith(kPlainStack)));
  EXPECT_THAT(sandbox_.output("rm *.dwo; stipple export --to perf-script"), HasSubstr("spin.c:2\n"));
}

TEST_F(Inlines, AMissingDwzFileIsReported) {
  record_spin("-g", "cp app twin; dwz -m common app twin; rm common");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("for lack of the right common"), EndsWith(kPlainStack)));
}

TEST_F(Inlines, DamagedDwarfCostsOnlyLines) {
  record_spin("-g -gz");
  sandbox_.output(R"(at=$(objdump -h app | awk '$2 == ".debug_info" { print $6 }')
                     printf 'not zlib' | dd of=app bs=1 seek=$((0x$at + 24)) conv=notrunc)");
  EXPECT_THAT(heaviest(), AllOf(HasSubstr("damaged: .debug_info does not decompress"), EndsWith(kPlainStack)));
}

TEST_F(Inlines, ADebugFileThatComesLaterNamesAStrippedProgram) {
  record_spin("-g",
              "mkdir store; objcopy --only-keep-debug app store/app.debug; "
              "objcopy --strip-all --add-gnu-debuglink=store/app.debug app");
  EXPECT_THAT(heaviest(), HasSubstr(";app+0x"));
  EXPECT_EQ(heaviest("--debug-dir store"), kWholeStack);
  EXPECT_EQ(heaviest("--debug-dir store --no-inline"), kPlainStack);
  const std::string unnamed =
      " --json | jq '[.counters | to_entries[] | select(.key | test(\"unnamed\")).value] | add'";
  EXPECT_LT(std::stoi(sandbox_.output("stipple report --debug-dir store" + unnamed)) * 10,
            std::stoi(sandbox_.output("stipple report" + unnamed)));
}

TEST_F(Inlines, MiniDebugInfoNamesAStrippedProgram) {
  record_spin("",
              "objcopy --only-keep-debug app mini; objcopy -S -K work -K main mini; xz mini; "
              "objcopy --strip-all --add-section .gnu_debugdata=mini.xz app");
  EXPECT_EQ(heaviest(), kPlainStack);
}

TEST_F(Inlines, AnInlinedFunctionIsAnnotatedWhereItsCopiesAre) {
  record_spin();
  EXPECT_THAT(sandbox_.output("stipple annotate inner"),
              AllOf(HasSubstr("work"), HasSubstr("'inner' was inlined here."), HasSubstr("*sum += i;")));
}

using Archive = Inlines;

TEST_F(Archive, GivesTheSameAnswersWithoutBinariesOrSource) {
  record_spin();
  const std::string answers =
      "exec 2>&1; stipple report --top-down; stipple report --no-inline; stipple export --to perf-script\n"
      "stipple annotate work; stipple annotate -M intel main; stipple annotate --json inner";
  const std::string before = sandbox_.output(answers);
  EXPECT_THAT(before, AllOf(HasSubstr("*sum += i;"), HasSubstr("<work>"), HasSubstr("%rdi"), HasSubstr(" rsp")));
  EXPECT_THAT(sandbox_.run("stipple archive").err, HasSubstr("Wrote profile.stipple: "));
  sandbox_.output("rm app spin.c profile.stipple.old");
  EXPECT_EQ(sandbox_.output(answers), before);
  sandbox_.output("stipple archive");
  EXPECT_EQ(sandbox_.output(answers), before);
}

TEST_F(Archive, GivesTheViewerItsCodeAndChangesNoComparison) {
  record_spin();
  sandbox_.output(
      "cp profile.stipple plain.stipple; stipple view -o before.html; stipple archive; rm app spin.c\n"
      "stipple view -o after.html; stipple export --to html -o exported.html");
  EXPECT_TRUE(sandbox_.read("after.html") == sandbox_.read("before.html"));
  EXPECT_TRUE(sandbox_.read("exported.html") == sandbox_.read("before.html"));
  EXPECT_THAT(sandbox_.output("stipple diff --json plain.stipple profile.stipple"),
              AllOf(HasSubstr("\"work\""), Not(HasSubstr("inner"))));
}

TEST_F(Archive, LeavesOutWhatTheUserSays) {
  record_spin();
  sandbox_.output(
      "stipple archive --no-source -o closed.stipple; stipple archive --min-percent 101 -o bare.stipple\n"
      "stipple export --to pprof -o cpu.pb; stipple archive cpu.pb; rm app spin.c");
  EXPECT_THAT(sandbox_.output("stipple annotate work closed.stipple"),
              AllOf(HasSubstr("spin.c is not here"), HasSubstr("%r"), Not(HasSubstr("*sum"))));
  EXPECT_THAT(sandbox_.output("stipple annotate work bare.stipple"),
              HasSubstr("The archive does not have this function"));
  EXPECT_EQ(heaviest("bare.stipple"), kWholeStack);
  EXPECT_THAT(sandbox_.output("stipple annotate work - <cpu.pb.stipple"), HasSubstr("*sum += i;"));
}

TEST_F(Archive, TellsWhatItLacksAndKeepsTheFileWhenItFails) {
  record_spin();
  EXPECT_EQ(sandbox_.run("cp profile.stipple copy; stipple archive --source-dir nowhere").status, 1);
  EXPECT_EQ(sandbox_.run("stipple archive - <copy").status, 2);
  sandbox_.output("cmp profile.stipple copy");
  EXPECT_THAT(sandbox_.run("rm spin.c; stipple archive -o one").err, ContainsRegex("Source that is not here: "));
  EXPECT_THAT(sandbox_.run("rm app; stipple archive -o two").err, ContainsRegex("no code here to archive for .*app"));
}

}  // namespace
}  // namespace stipple::test
