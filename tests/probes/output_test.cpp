#include <gmock/gmock.h>

#include "probes/engine.h"
#include "probes/schedule.h"
#include "script_run.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;

const std::string kHeading = "           value  ------------- Distribution ------------- count    \n";

LoadedProfile small_recording() {
  LoadedProfile recording;
  recording.add_samples("main;parse", 3);
  recording.add_samples("main;/lib/libc.so.6!read;[kernel.kallsyms]!entry;[kernel.kallsyms]!copy", 2);
  recording.add_samples("main;/lib/libc.so.6!write;[kernel.kallsyms]!entry;[kernel.kallsyms]!copy", 4);
  return recording;
}

TEST(Output, RecordsHaveAHeadingAndAPrefix) {
  const ScriptRun run = run_script(R"(BEGIN { x = 1; } BEGIN { trace(x); trace(2L); trace("a"); } BEGIN { exit(3); }
                                      BEGIN { trace(4); } END)",
                                   {}, {}, true);
  EXPECT_EQ(
      run.out,
      "CPU     ID                    FUNCTION:NAME\n"
      "  0      1                           :BEGIN         1                2  a                                \n"
      "  0      1                           :BEGIN \n"
      "  0      2                             :END \n"
      "\n");
  EXPECT_EQ(run.status, 3);
}

TEST(Output, RowsRiseByValueAndThenByKey) {
  EXPECT_EQ(printed_by(R"(@["b", 1] = sum(5); @["c", 1] = sum(-1); @["a", 2] = sum(5); @total = count())"),
            "\n"
            "  c                                                         1               -1\n"
            "  a                                                         2                5\n"
            "  b                                                         1                5\n"
            "                1");
  const std::string rows = R"(BEGIN { @["b"] = sum(1); @["a"] = sum(2); @["c"] = sum(3); printa("%s", @); })";
  EXPECT_EQ(run_script("#pragma D option aggsortkey\n" + rows).out, "abc\n");
  EXPECT_EQ(run_script("#pragma D option aggsortrev\n" + rows).out, "cab\n");
}

TEST(Output, AggregatingFunctions) {
  std::string statements;
  for (const char* value : {"2", "4", "4", "4", "5", "5", "7", "9"}) {
    statements += std::string("x = ") + value + "; @a = count(); @b = sum(x); @c = min(x); @d = max(-x); @e = avg(x);";
    statements += "@f = stddev(x); @g = stddev(x + (1 << 50)); @h = avg(x + (1 << 62));";
  }
  EXPECT_EQ(printed_by(statements + R"(printa("%@d %@d %@d %@d %@d %@d %@d %@x", @a, @b, @c, @d, @e, @f, @g, @h))"),
            "8 40 2 -2 5 2 2 4000000000000005");
}

TEST(Output, ActionsOnAggregations) {
  const std::string rows = R"(@["a"] = sum(10); @["b"] = sum(20); @["c"] = sum(30);)";
  const std::string print = R"(printa("%s=%-@3d", @);)";
  EXPECT_EQ(printed_by(rows + "trunc(@, 2);" + print), "b=20 c=30 ");
  EXPECT_EQ(printed_by(rows + "trunc(@, -1);" + print), "a=10 ");
  EXPECT_EQ(printed_by(rows + "trunc(@);" + print), "");
  EXPECT_EQ(printed_by(rows + "clear(@);" + print), "a=0  b=0  c=0  ");
  EXPECT_EQ(printed_by(rows + "trunc(@, 1); normalize(@, 7);" + print + "denormalize(@);" + print), "c=4  c=30 ");
  EXPECT_EQ(printed_by(R"(@a[1] = sum(5); @b[1] = sum(6); @b[2] = sum(7); printa("%d:%@d,%2@d ", @a, @b))"),
            "2:0, 7 1:5, 6 ");
}

TEST(Output, Quantize) {
  EXPECT_EQ(printed_by("@ = quantize(0); @ = quantize(3, 2); @ = quantize(4)"),
            "\n\n" + kHeading +
                "              -1 |                                         0        \n"
                "               0 |@@@@@@@@@@                               1        \n"
                "               1 |                                         0        \n"
                "               2 |@@@@@@@@@@@@@@@@@@@@                     2        \n"
                "               4 |@@@@@@@@@@                               1        \n"
                "               8 |                                         0        \n");
  EXPECT_EQ(printed_by("@ = quantize(-3, -1); @ = quantize(-1)"),
            "\n\n" + kHeading +
                "              -4                     |                     0        \n"
                "              -2           @@@@@@@@@@|                     -1       \n"
                "              -1                     |@@@@@@@@@@           1        \n"
                "               0                     |                     0        \n");
  EXPECT_THAT(printed_by("@ = quantize(1 << 63)"), HasSubstr("\n-4611686018427387904 |@"));
  EXPECT_THAT(printed_by("@ = quantize(~(1 << 63))"), HasSubstr("\n4611686018427387904 |@"));
  EXPECT_THAT(printed_by("@ = quantize(9); clear(@)"), ::testing::ContainsRegex(" -1 .* 0 .* 1 "));
}

TEST(Output, LinearAndLogLinear) {
  EXPECT_EQ(printed_by("@ = lquantize(-5, 0, 25, 10); @ = lquantize(19, 0, 25, 10, 2); @ = lquantize(20, 0, 25, 10)"),
            "\n\n" + kHeading +
                "             < 0 |@@@@@@@@@@                               1        \n"
                "               0 |                                         0        \n"
                "              10 |@@@@@@@@@@@@@@@@@@@@                     2        \n"
                "           >= 20 |@@@@@@@@@@                               1        \n");
  EXPECT_EQ(printed_by("@ = llquantize(97, 10, 1, 2, 20); @ = llquantize(149, 10, 1, 2, 20)"),
            "\n\n" + kHeading +
                "              90 |                                         0        \n"
                "              95 |@@@@@@@@@@@@@@@@@@@@                     1        \n"
                "             100 |@@@@@@@@@@@@@@@@@@@@                     1        \n"
                "             150 |                                         0        \n");
  EXPECT_THAT(printed_by("@ = llquantize(1000, 10, 1, 2, 20)"), HasSubstr(" >= 1000 |@"));
  EXPECT_THAT(printed_by("@ = llquantize(9, 10, 1, 2, 20)"), HasSubstr(" < 10 |@"));
}

TEST(Output, StacksAreSplitAtTheKernelAndFollowThreeLines) {
  EXPECT_EQ(run_script("profile-1000 /arg1/ { @[execname, ustack()] = count(); }", small_recording()).out,
            "\n\n\n"
            "  app                                               \n"
            "              app`parse+0x4\n"
            "              app`main+0x5\n"
            "                3\n");
  EXPECT_EQ(run_script("profile-1000 /arg0/ { @[stack(), ustack(1)] = count(); }", small_recording()).out,
            "\n\n\n"
            "              vmlinux`copy+0x4\n"
            "              vmlinux`entry+0x5\n"
            "\n"
            "              libc.so.6`read+0x4\n"
            "                2\n"
            "\n"
            "              vmlinux`copy+0x4\n"
            "              vmlinux`entry+0x5\n"
            "\n"
            "              libc.so.6`write+0x4\n"
            "                4\n");
}

TEST(Output, EqualFramesAreOneKeyWhateverCalledThem) {
  LoadedProfile recording = small_recording();
  recording.add_samples("other;parse", 10);
  recording.add_samples("parse", 20);
  EXPECT_EQ(run_script(R"(profile-1000 { @[stack()] = count(); } END { printa("%-2k=%@d", @); })", recording).out,
            "\n  vmlinux`copy+0x4\n  vmlinux`entry+0x5\n=6\n=33\n");
  EXPECT_EQ(run_script(R"(profile-1000 /arg1/ { @[ustack(1)] = count(); } END { printa("%k%@d", @); })", recording).out,
            "\napp`parse+0x4\n33\n");
}

TEST(Output, AddressesHaveNames) {
  const auto rows = [](const std::string& key, const std::string& conversion) {
    return run_script("profile-1000 { @[" + key + "] = count(); } END { printa(\"" + conversion + "=%@d \", @); }",
                      small_recording())
        .out;
  };
  EXPECT_EQ(rows("func(arg0)", "%a"), "0x0=3 vmlinux`copy=6 \n");
  EXPECT_EQ(rows("usym(arg1)", "%A"), "app`parse=3 0x0=6 \n");
  EXPECT_EQ(rows("arg0 ? mod(arg0) : umod(arg1)", "%s"), "app=3 vmlinux=6 \n");
  EXPECT_EQ(rows("arg0 | arg1", "%a"), "app`parse+0x4=3 vmlinux`copy+0x4=6 \n");
  EXPECT_EQ(rows("uaddr(ucaller), sym(caller)", "%A,%a"), "app`main+0x5,0x0=3 app`main+0x5,vmlinux`entry=6 \n");
  EXPECT_EQ(rows("stackdepth, ustackdepth", "%d,%d"), "0,2=3 2,2=6 \n");
}

TEST(Output, FramesWithoutOffsetsOrNamesStayApartAndHarmless) {
  LoadedProfile recording;
  recording.add_samples("x", 4);
  Profile& profile = recording.profile;
  const ModuleId module = profile.intern(Module{.path = "/bin/app"});
  const std::vector<FrameId> frames{
      profile.intern(Frame{profile.intern(Function{module, "one"})}),
      profile.intern(Frame{profile.intern(Function{module, "two\x1b[2J"})}),
      profile.intern(
          Frame{profile.intern(Function{module, "app+0x401000", FileOffset(0x1000), false}), FileOffset(0x1010)}),
      profile.intern(Marker::kExec)};
  for (size_t i = 0; i < frames.size(); ++i) recording.samples[i].stack = profile.intern(Stack{.frame = frames[i]});
  EXPECT_EQ(
      run_script(R"(profile-1000 /!arg0 != !arg1/ { @[n++, arg0 | arg1] = count(); } END { printa("%d %A\n", @); })",
                 recording)
          .out,
      "0 app`one\n1 app`two\\x1b[2J\n2 app`0x401010\n3 0xffffffffffffffff\n\n");
}

TEST(Output, ALiveAddressOfTwoProgramsStaysANumberWithAWarning) {
  LoadedProfile recording;
  recording.add_samples("/bin/a!one");
  recording.add_samples("/bin/b!two");
  const auto printed = [&](const std::string& key) {
    const std::string text = "profile-1000 { @[" + key + R"(] = count(); } END { printa("%A ", @); })";
    const probes::Program program = probes::compile(std::array{probes::Script{"t.d", text}}, {}, {.quiet = true});
    std::string all;
    const auto append = [&](std::string_view more) { all += more; };
    const probes::Surroundings surroundings{append, append};
    probes::Engine engine(program, recording.profile, surroundings);
    probes::Schedule schedule(program, engine);
    schedule.begin(0, {{}});
    for (const Sample& sample : recording.samples) schedule.add(sample, 0x401000);
    schedule.end();
    engine.finish();
    return all;
  };
  EXPECT_THAT(printed("arg1"), ::testing::StartsWith("0x401000 \nsome addresses stayed numbers, as different code"));
  EXPECT_EQ(printed("ufunc(arg1)"), "a`one b`two \n");
}

}  // namespace
}  // namespace stipple::test
