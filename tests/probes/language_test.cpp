#include <gmock/gmock.h>

#include "script_run.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(Language, ExpressionsHaveTheValuesThatCGivesThem) {
  for (const auto& [expression, value] : Cases{
           {"1 + 2 * 3 - 4 / 2", "5"},
           {"-7 / 2", "-3"},
           {"-7 % 3", "-1"},
           {"1 << 4 | 3 & 6 ^ 1", "19"},
           {"-16 >> 2", "-4"},
           {"(uint64_t)-16 >> 60", "15"},
           {"-1 < 1", "1"},
           {"(unsigned long long)-1 < 1", "0"},
           {"(char)300", "44"},
           {"(int)0x1ffffffff", "-1"},
           {"(uint16_t)-1", "65535"},
           {"!0 + !5 + ~0", "0"},
           {"1 ^^ 2", "0"},
           {"0 || 3 && 4", "1"},
           {"0 ? 1 : 0 ? 2 : 3", "3"},
           {"010 + 0x10 + 'a' + 1ULL", "122"},
           {"(-9223372036854775807 - 1) / -1", "-9223372036854775808"},
           {R"("abc" < "abd" && "b" > "abc" && "x" != "y")", "1"},
           {R"(strjoin("a", "b") == "ab")", "1"},
           {R"(strjoin(toupper("a\x62"), lltostr(-12)))", "AB-12"},
           {R"(substr("profile", 3))", "file"},
           {R"(substr("profile", -4, 3))", "fil"},
           {R"(substr("profile", 100))", ""},
           {R"(strstr("profile", "fi"))", "file"},
           {R"(strstr("profile", "x") == NULL)", "1"},
           {R"(index("profile", "x") + strlen(basename("/bin/sh")))", "1"},
           {R"(basename("/usr/lib//"))", "lib"},
           {R"(basename("//"))", "/"},
           {R"(basename(""))", "."},
           {"strjoin(probeprov, probename)", "dtraceBEGIN"},
       }) {
    EXPECT_EQ(printed_by("trace(" + expression + ")"), value) << expression;
  }
}

TEST(Language, ConstantsAndVariablesCalculateAlike) {
  for (const char* operation : {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "&&"}) {
    EXPECT_EQ(printed_by(std::string("a = -29; b = 3; trace(a ") + operation + " b)"),
              printed_by(std::string("trace(-29 ") + operation + " 3)"));
  }
}

TEST(Language, VariablesKeepValues) {
  EXPECT_EQ(printed_by("x = 5; x += 2; x <<= 1; trace(x++); trace(--x); trace(y = x)"), "141414");
  EXPECT_EQ(printed_by(R"(a["k", 1] = 7; a[strjoin("k", ""), 1]++; trace(a["k", 1]); trace(a["other", 1]))"), "80");
  EXPECT_EQ(printed_by("x = 0; 0 && x++; 1 || x++; trace(x)"), "0");
  EXPECT_EQ(printed_by("x = 0; x += 1 << 40; trace(x)"), "1099511627776");
  EXPECT_EQ(printed_by("x = 2; if (x == 1) trace(1); else if (x == 2) { trace(2); } x ? trace(3) : 1;"), "23");
  EXPECT_EQ(run_script("uint8_t small; BEGIN { small = 257; trace(small); }").out, "1\n");
  EXPECT_EQ(run_script(R"(BEGIN { s = lltostr(1); } END { lltostr(2); trace(s); })").out, "1\n");
}

TEST(Language, ClauseLocalsLastForOneFiringAndThreadLocalsBelongToAThread) {
  LoadedProfile recording;
  recording.add_samples("main", 5);
  recording.samples[1].thread = recording.samples[4].thread = recording.profile.intern(Thread{100, 101, "w", "app"});
  EXPECT_EQ(run_script(R"(profile-1000 { this->n++; self->n++; } profile-1000 { printf("%d%d ", this->n, self->n); })",
                       recording)
                .out,
            "11 11 12 13 12 \n");
}

TEST(Language, MacrosAndInlines) {
  const std::string script = R"(inline int twice = $1 * 2; inline string name = $$1;
                                BEGIN { printf("%d %s %s %s", twice, name, $2, $3); } tick-$1s {})";
  EXPECT_EQ(run_script(script, {}, {"21", "word", "\"two words\""}).out, "42 21 word two words\n");
  EXPECT_EQ(run_script("#pragma D option defaultargs\nBEGIN { trace($1); trace($$2); }").out, "0\n");
  EXPECT_ANY_THROW(run_script("BEGIN {}", {}, {"spare"}));
}

TEST(Language, AScriptMayBeSavedInAnyWay) {
  EXPECT_EQ(
      run_script("\xef\xbb\xbf#!/usr/sbin/dtrace -s\r\n#pragma ident \"x\"\r\n#pragma D option strsize=3 /* a */\r\n"
                 "// b\r\ndtrace:::BEGIN\r\n/4 / 2 == 2/\r\n{\r\n trace(lltostr(1234))\r\n}")
          .out,
      "12\n");
}

TEST(Language, PrintfConverts) {
  EXPECT_EQ(printed_by(R"(printf("%5d|%-5d|%05d|%+d|%x|%#X|%o|%c|%%|%lld", 1, 2, 3, 4, -1, 255, 8, 65, 1 << 40))"),
            "    1|2    |00003|+4|ffffffff|0XFF|10|A|%|1099511627776");
  EXPECT_EQ(printed_by(R"(printf("%4s|%-4s|%.2s|%*d|%*d|%S|%u", "a", "b", "cde", 3, 1, -3, 2, "\t\033", -1L))"),
            "   a|b   |cd|  1|2  |\\t\\033|18446744073709551615");
  EXPECT_THAT(printed_by(R"(printf("%Y", 1704459845000000000))"), ::testing::MatchesRegex("2024 Jan  [56] ..:..:05"));
}

TEST(Language, ErrorsGiveThePlaceAndTheCause) {
  EXPECT_EQ(refusal_of("BEGIN {\n  x = 1 +;\n}"), "t.d: line 2, column 10: expected an expression, not ';'");
  EXPECT_EQ(refusal_of("BEGIN { trace(\"é\"); trace(pdi); }"), "t.d: line 1, column 27: pdi is never given a value");
  for (const auto& [script, cause] : Cases{
           {"syscall::read:entry {}", "the provider 'syscall' is not supported"},
           {"pid$target::malloc:entry {}", "the provider 'pid$target' is not supported"},
           {"profile-5001 {}", "the limit is 5000 Hz"},
           {"tick-199us {}", "the limit is 5000 Hz"},
           {"tick-0 {}", "does not match any probes"},
           {"profile-n {}", "does not match any probes"},
           {"tick-1.5s {}", "does not match any probes"},
           {"tick-999999999d {}", "too slow"},
           {"BEGIN { system(\"ls\"); }", "system() is not supported"},
           {"BEGIN { trace(curthread->t_pri); }", "curthread->t_pri is not supported"},
           {"BEGIN { trace(uregs[0]); }", "uregs is not supported"},
           {"BEGIN { trace(`hz); }", "kernel variables"},
           {"BEGIN { trace((char *)0); }", "pointers are not supported"},
           {"BEGIN { while (1) {} }", "'while' is not supported"},
           {"BEGIN { x = 1.5; }", "floating-point"},
           {"#include <a.h>", "#include is not supported"},
           {"#pragma D option flowindent", "the option 'flowindent' is not supported"},
           {"#pragma D option aggsize=lots", "aggsize takes a number"},
           {"struct a { int b; };", "'struct' is not supported"},
           {"BEGIN { trace($1); }", "$1 has no value"},
           {"BEGIN { pid = 1; }", "a variable of the script's own"},
           {"BEGIN { x = 1; x = \"a\"; }", "x is an integer"},
           {"BEGIN /execname/ {}", "expected an integer, not a string"},
           {"BEGIN /execname == 1/ {}", "cannot compare a string with an integer"},
           {"BEGIN { @ = 1; }", "can only be set to count"},
           {"BEGIN { count(); }", "can only be assigned to an aggregation"},
           {"BEGIN { @ = count(); x = @; }", "cannot be read"},
           {"BEGIN { @ = count(); @ = sum(1); }", "another function"},
           {"BEGIN { @[1] = count(); @[\"a\"] = count(); }", "key 1 of @ is a string here and an integer elsewhere"},
           {"BEGIN { @[1,2,3,4,5,6,7,8] = count(); }", "the limit is 7 keys"},
           {"BEGIN { @ = lquantize(1, 0, pid); }", "must be a constant"},
           {"BEGIN { @ = lquantize(1, 0, 100000); }", "1 to 65535 levels"},
           {"BEGIN { @ = llquantize(1, 10, 0, 30, 10); }", "does not fit"},
           {"BEGIN { printa(@none); }", "@none is never given a value"},
           {"BEGIN { printf(\"%s\", 1); }", "%s cannot print an integer"},
           {"BEGIN { printf(\"%d %d\", 1); }", "too few arguments"},
           {"BEGIN { printf(\"%n\", 1); }", "%n is not supported"},
           {"BEGIN { @ = count(); printa(\"%d\", @); }", "its value takes %@d"},
           {"BEGIN { exit(); }", "exit() takes 1 argument, not 0"},
           {"BEGIN { trace(\"a); }", "never ends"},
           {"BEGIN { trace(uid); }", "uid needs a live run"},
           {"BEGIN { x = " + std::string(100000, '(') + "; }", "nested too deeply"},
           {"BEGIN " + std::string(100000, '{'), "nested too deeply"},
       }) {
    EXPECT_THAT(refusal_of(script), ::testing::AllOf(HasSubstr("t.d: line 1, column "), HasSubstr(cause)));
  }
}

TEST(Language, EveryBeginningOfAScriptIsRunOrRefused) {
  const std::string script = R"(self string s; inline int n = 2; BEGIN, tick-1s /n > 1/ { a[1, "\x41"] += 'b';
    @q[stack(3)] = llquantize(n, 10, 0, 2, 20); if (n) { printa("%k %@d", @q); } /* end */ })";
  ASSERT_EQ(refusal_of(script), "accepted");
  for (size_t size = 0; size < script.size(); ++size) {
    EXPECT_THAT(refusal_of(script.substr(0, size)), ::testing::AnyOf("accepted", HasSubstr("column")));
  }
}

TEST(Language, ADivisionByZeroEndsItsClauseAndTheRunGoesOn) {
  LoadedProfile recording;
  recording.add_samples("main", 3);
  const ScriptRun run = run_script(
      "profile-1000 { trace(9); trace(1 / cpu); } profile-1000 { trace(1); } ERROR { trace(\"e\"); }", recording);
  EXPECT_EQ(run.out, "1e1e1e\n");
  EXPECT_EQ(run.warnings,
            "error on enabled probe ID 1 (ID 17: profile:::profile-1000): divide-by-zero at t.d: line 1, column 34\n"
            "3 errors in all: divide-by-zero at t.d: line 1, column 34\n");
  EXPECT_EQ(run.status, 0);
}

TEST(Language, AFaultUndoesItsClausesActionsAndKeepsWhatItAggregated) {
  for (const std::string actions : {"printa(@); trunc(@)", "clear(@); clear(@)", "normalize(@, 2)", "printa(@)"}) {
    EXPECT_EQ(run_script("BEGIN { @ = sum(6); } BEGIN { " + actions + "; @ = sum(2); x = 1 / arg0; }").out,
              "\n                8\n")
        << actions;
  }
  EXPECT_EQ(run_script(R"(BEGIN { @ = sum(6); clear(@); @ = sum(4); normalize(@, 2); }
                          BEGIN { denormalize(@); trunc(@); x = 1 / arg0; })")
                .out,
            "\n                2\n");
}

TEST(Language, AFaultRestoresEachKeyThatItsClauseClearedOrRemoved) {
  for (const std::string actions : {"clear(@)", "trunc(@)", "trunc(@, 1)", "clear(@); trunc(@)"}) {
    const ScriptRun run = run_script(fmt::format(R"(
        BEGIN {{ @[1] = sum(9); clear(@); @[2] = sum(20); @[3] = sum(30); @[4] = sum(40); }}
        BEGIN {{ {0}; @[1] = sum(1); @[2] = sum(2); @[5] = sum(5); {0}; @[3] = sum(3); x = 1 / arg0; }}
        END {{ printa("%d=%@d ", @); }})",
                                                 actions));
    EXPECT_EQ(run.out, "1=1 5=5 2=22 3=33 4=40 \n") << actions;
  }
}

TEST(Language, AFaultAfterExitFiresErrorAndKeepsTheStatus) {
  const auto outcome = [](const std::string& script) {
    const ScriptRun run = run_script(script + R"( ERROR { trace("e"); } END { trace("end"); })");
    return run.out + std::to_string(run.status);
  };
  EXPECT_EQ(outcome(R"(BEGIN { exit(3); x = 1 / arg0; } BEGIN { trace("late"); })"), "eend\n3");
  EXPECT_EQ(outcome("BEGIN { x = 1 / arg0; } BEGIN { x = 2 / arg0; } BEGIN { exit(3); }"), "eeend\n3");
  EXPECT_EQ(outcome("BEGIN { x = 1 / arg0; } ERROR { exit(1); } ERROR { exit(2); }"), "end\n1");
  EXPECT_EQ(outcome("BEGIN { exit(0); } END { x = 1 / arg0; } ERROR { exit(1); }"), "ende\n0");
  EXPECT_EQ(outcome("BEGIN { exit(3); } END { exit(4); x = 1 / arg0; }"), "ende\n4");
  EXPECT_EQ(outcome("BEGIN { x = 1 / arg0; } BEGIN { x = 2 / arg0; } ERROR { exit(1); }"), "end\n1");
}

TEST(Language, ShortConversionsNarrowAsInC) {
  EXPECT_EQ(printed_by(R"(printf("%hhx %hd %hhd %hu %hd", 511, 70000, 255, -1, 65535UL))"), "ff 4464 -1 65535 -1");
  EXPECT_EQ(printed_by(R"(@ = sum(257); printa("%@hhu", @))"), "1");
}

TEST(Language, EveryKindOfLineEndClosesACommentAndAPragma) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string script;
    for (const char* line : {"#pragma D option zdefs", "BEGIN { trace(1); } // One.", "END { trace(2); }"}) {
      script.append(line).append(end);
    }
    EXPECT_EQ(run_script(script).out, "12\n");
    EXPECT_THAT(refusal_of(script + "BEGIN {"), HasSubstr("line 4, column 8"));
  }
}

TEST(Language, WhatDoesNotFitIsCounted) {
  LoadedProfile recording;
  recording.add_samples("main", 100);
  const ScriptRun run = run_script(R"(
    #pragma D option aggsize=1k
    #pragma D option dynvarsize=1k
    profile-1000 { @[timestamp] = count(); seen[timestamp] = 1; kept += seen[timestamp]; }
    END { printf("%d ", kept); printa("%@d", @); })",
                                   recording);
  EXPECT_EQ(run.out, "9 11111\n");
  EXPECT_EQ(run.warnings,
            "95 aggregation drops: the limit is 1 KiB; raise it with -x aggsize=SIZE\n"
            "91 dynamic variable drops: the limit is 1 KiB; raise it with -x dynvarsize=SIZE\n");
}

TEST(Language, FreedRoomIsUsedAgain) {
  LoadedProfile recording;
  recording.add_samples("main", 100);
  EXPECT_EQ(run_script(R"(
    #pragma D option aggsize=1k
    #pragma D option dynvarsize=1k
    profile-1000 { @[timestamp] = count(); trunc(@); a[timestamp] = 1; a[timestamp] = 0; trace(lltostr(timestamp)); })",
                       recording)
                .warnings,
            "");
}

}  // namespace
}  // namespace stipple::test
