#include "annotate/sampled.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// A session as `stipple operf` leaves it, with samples in two source files and in code without lines.
class Opannotate : public Annotating {
 protected:
  void SetUp() override {
    if (sandbox_.output("uname -m") != "x86_64\n") GTEST_SKIP() << "these tests assemble x86-64";
    sandbox_.write("src/sum.c", "void hot() {\n\tsum += 1;\n}\n");
    sandbox_.write("src/add.h", "#define ADD\n");
    sandbox_.write("bare.s", ".type bare, @function; bare: ret; .size bare, 1\n");
    sandbox_.write("hot.s", R"(.file 1 "src/sum.c"; .file 2 "src/add.h"; .type hot, @function
                               hot: .loc 1 1; nop; 1: .loc 1 2; inc %eax; .loc 2 1; jnz 1b; .loc 1 3; ret
                               .size hot, . - hot)"
                            "\n");
    sandbox_.output("as bare.s -o bare.o");
    build("gcc -g hot.s bare.o");
    sample({{"hot", 1}}, 6);
    sample({{"hot", 3}}, 1);
    sample({{"bare", 0}}, 1);
  }

  Outcome opannotate(const std::string& flags) {
    return run(
        "mkdir -p oprofile_data/samples/current && mv profile.stipple oprofile_data/samples/current/run1.stipple"
        " && stipple opannotate " +
        flags);
  }
};

TEST_F(Opannotate, PrintsSourceInOprofilesShape) {
  const Outcome outcome = opannotate("--source");
  EXPECT_THAT(outcome.out, testing::StartsWith("/* \n * Command line: opannotate --source \n"));
  EXPECT_THAT(outcome.out, HasSubstr(" * Total samples for file : \"" + sandbox_.path("src/sum.c") + "\"\n" +
                                     " * \n"
                                     " *      6 75.0000\n"
                                     " */\n\n\n"
                                     "               :void hot() { /* hot total:      7 87.5000 */\n"
                                     "     6 75.0000 :\tsum += 1;\n"
                                     "               :}\n"));
  EXPECT_THAT(outcome.out, EndsWith("     1 12.5000 :#define ADD\n"));
  EXPECT_THAT(outcome.err, HasSubstr("for want of a source line: 1."));
}

TEST_F(Opannotate, PrintsAssemblyInOprofilesShape) {
  EXPECT_THAT(opannotate("-a -t 50").out, EndsWith("0000000000001000 <hot>: /* hot total:      7 87.5000 */\n"
                                                   "               :    1000:\tnop\n"
                                                   "     6 75.0000 :    1001:\tinc %eax\n"
                                                   "     1 12.5000 :    1003:\tjnz 0x1001 <hot+0x1>\n"
                                                   "               :    1005:\tret\n"));
  EXPECT_THAT(opannotate("-sa --objdump-params='-M intel' -e bare").out,
              HasSubstr("               :\tsum += 1;\n     6 85.7143 :    1001:\tinc eax\n"));
}

TEST_F(Opannotate, EachEventHasAColumn) {
  sample({{"hot", 5}}, 2);
  loaded_.samples.back().event = loaded_.profile.append(Event{"misses"});
  EXPECT_THAT(opannotate("-s").out, HasSubstr("     6 75.0000     0       0   :\tsum += 1;\n"
                                              "     0       0     2 100.000   :}\n"));
}

TEST_F(Opannotate, ChoosesFiles) {
  for (const char* flags : {"-s -t 20", "-s --exclude-file '*.h'", "-s --include-file sum.c"}) {
    EXPECT_THAT(opannotate(flags).out, AllOf(HasSubstr("sum += 1"), Not(HasSubstr("add.h\"")))) << flags;
  }
}

TEST_F(Opannotate, FindsMovedSource) {
  sandbox_.output("mkdir -p new/decoy/src && mv src/* new && echo wrong > new/decoy/src/sum.c");
  const Outcome missing = opannotate("-s");
  EXPECT_THAT(missing.err, HasSubstr("sum.c is not here; --search-dirs"));
  EXPECT_THAT(missing.out, HasSubstr("     6 75.0000 :/* line 2 */\n"));
  EXPECT_THAT(opannotate("-s -d new -b \"$PWD/src/\"").out, HasSubstr("sum += 1"));
}

TEST_F(Opannotate, WritesCopiesAndNeverReplacesSource) {
  EXPECT_EQ(opannotate("-s -o out").out, "");
  EXPECT_THAT(sandbox_.read("out" + sandbox_.path("src/add.h")),
              testing::StartsWith("     1 12.5000 :#define ADD\n/* \n * Total samples for file"));
  sandbox_.output("mkdir -p \"linked$PWD\" && ln -s \"$PWD/src\" \"linked$PWD/src\"");
  EXPECT_THAT(opannotate("-s -o linked").err, HasSubstr("would replace"));
  EXPECT_EQ(sandbox_.read("src/sum.c"), "void hot() {\n\tsum += 1;\n}\n");
}

TEST_F(Opannotate, RefusesByName) {
  const std::map<std::string, std::string> named{{"", "--source"},
                                                 {"-s --verbose", "--verbose"},
                                                 {"-a -o out", "--output-dir"},
                                                 {"-a --include-file x", "--include-file"},
                                                 {"-s -b /src", "--base-dirs"},
                                                 {"-a --objdump-params=--reloc", "--reloc"}};
  for (const auto& [flags, name] : named) {
    const Outcome outcome = opannotate(flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(name));
  }
}

}  // namespace
}  // namespace stipple::test
