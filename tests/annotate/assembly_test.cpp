#include <fmt/core.h>

#include "annotate/sampled.h"
#include "pmu/decode/data_source.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Assembly : public Annotating {
 protected:
  void SetUp() override {
    if (sandbox_.output("uname -m") != "x86_64\n") GTEST_SKIP() << "these tests assemble x86-64";
  }
};

TEST_F(Assembly, ShowsSharesArrowsAndTargets) {
  assemble(
      "xor %eax, %eax; 1: call strlen@PLT; test %eax, %eax; jz 2f; call *%rbx; call *puts@GOTPCREL(%rip)\n"
      "2: dec %ecx; jnz 1b; leaf: ret");
  sample({{"hot", 7}}, 3);
  sample({{"hot", 0x15}}, 1);
  sample({{"hot", 0xc}, {"leaf", 0}}, 4);
  EXPECT_THAT(listing("-a hot"), testing::MatchesRegex(R"(hot in lib.so: 50.00% self, 100.00% total, 4 samples

   Self    Total  Samples  Instruction
                           1020        xor     %eax, %eax
                           1022  ,->   call    0x1010 <strlen@plt>
 75.00%   37.50%        3  1027  \|     test    %eax, %eax
                           1029  \|,-   jz      0x1033
          50.00%           102b  \|\|    call    \*%rbx \(sampled in leaf\)
                           102d  \|\|    call    \*0x[0-9a-f]+\(%rip\) <puts>
                           1033  \|`>   dec     %ecx
 25.00%   12.50%        1  1035  `--   jnz     0x1022
                           1037        ret

)"));
}

TEST_F(Assembly, KnowsAvx512InBothSyntaxes) {
  assemble(
      "vpternlogd $0xca, %zmm1, %zmm2, %zmm30; vpcmpub $1, (%rdi), %zmm16, %k1; kmovq %k1, %rax\n"
      "vpdpbusd 64(%rsi), %zmm2, %zmm3{%k2}{z}; ret");
  sample({{"hot", 0}}, 1);
  EXPECT_EQ(query("", ".instructions[].text"),
            "vpternlogd $0xca, %zmm1, %zmm2, %zmm30\nvpcmpub $0x1, (%rdi), %zmm16, %k1\nkmovq %k1, %rax\n"
            "vpdpbusd 0x40(%rsi), %zmm2, %zmm3 {%k2} {z}\nret\n");
  EXPECT_EQ(query("-M intel", ".instructions[2].text"), "kmovq rax, k1\n");
}

TEST_F(Assembly, RecursionCountsOnce) {
  assemble("call hot; ret");
  sample({{"hot", 4}, {"hot", 4}, {"hot", 4}, {"hot", 5}}, 2);
  EXPECT_EQ(query("", "[.total.samples, (.instructions[] | .self.samples, .total.samples)]"), "[2,0,2,2,2]\n");
}

TEST_F(Assembly, LatencyAndMissesAppearOnlyWhereSamplesHaveThem) {
  assemble("mov (%rdi), %rax; mov (%rsi), %rbx; ret");
  sample({{"hot", 6}}, 4);
  EXPECT_THAT(listing("-a"), Not(HasSubstr("Latency")));
  const auto load = [](uint64_t cycles, uint16_t level) {
    const DataSource source{.operation = DataSource::kLoad, .level_flags = uint16_t(level | DataSource::kHit)};
    return Details{.weight = cycles, .data_source = source.pack()};
  };
  sample({{"hot", 0}}, 1, load(4, DataSource::kL1));
  sample({{"hot", 0}}, 3, load(200, DataSource::kLocalRam));
  sample({{"hot", 3}}, 2, load(5, DataSource::kL1));
  EXPECT_THAT(listing("-a"), HasSubstr(R"(
   Self  Samples  Latency  L1 miss  Instruction
 40.00%        4      151    75.0%  1000    mov     (%rdi), %rax
 20.00%        2        5     0.0%  1003    mov     (%rsi), %rbx
 40.00%        4                    1006    ret
)"));
  EXPECT_EQ(query("", ".instructions[0] | [.latency.mean, .l1.misses, .tlb]"), "[151,3,null]\n");
}

TEST_F(Assembly, LongFunctionsShowTheirSampledParts) {
  assemble(".fill 300, 1, 0x90");
  sample({{"hot", 100}}, 1);
  EXPECT_THAT(listing("-a"), testing::AllOf(HasSubstr("... 96 instructions without samples"),
                                            HasSubstr("... 195 instructions without samples")));
  EXPECT_EQ(run("stipple annotate --all | grep -c nop").out, "300\n");
}

TEST_F(Assembly, UnknownBytesAndSamplesOffTheStartAreTold) {
  assemble("mov $1, %eax; .byte 0x06; ret");
  sample({{"hot", 2}}, 7);
  EXPECT_THAT(listing("-a"), testing::AllOf(HasSubstr("shown as bytes: 1."), HasSubstr("not at its start: 7."),
                                            HasSubstr(".byte   0x06\n"), HasSubstr("ret")));
}

TEST_F(Assembly, AnotherBuildIsNeverUsed) {
  assemble("inc %eax; ret");
  sample({{"hot", 2}}, 5);
  sandbox_.output("mkdir kept other && cp lib.so kept");
  assemble("dec %eax; ret");
  sandbox_.output("cp lib.so other");
  for (const char* flags : {"hot", "hot --debug-dir other"}) {
    EXPECT_THAT(listing(flags), testing::AllOf(HasSubstr("lib.so has changed: its build id is " + module_.build_id),
                                               HasSubstr("100.00%        5  +0x2\n"), Not(HasSubstr("%eax"))));
  }
  EXPECT_THAT(listing("hot --debug-dir=kept"), HasSubstr("inc     %eax"));
  sandbox_.output("rm lib.so");
  EXPECT_THAT(listing("hot"), HasSubstr("lib.so is not here"));
}

TEST_F(Assembly, WithoutABuildIdOnlyTheUsersChoiceIsUsed) {
  assemble("inc %eax; ret");
  module_.build_id.clear();
  sample({{"hot", 0}}, 1);
  EXPECT_THAT(listing(""), HasSubstr("has no build id"));
  EXPECT_THAT(listing("--debug-dir ."), HasSubstr("inc     %eax"));
  sandbox_.output("objcopy --redefine-sym hot=cold lib.so");
  EXPECT_THAT(listing("--debug-dir ."), HasSubstr("does not have this function there"));
}

TEST_F(Assembly, RunTimeAddressesArePlacedByTheirSymbol) {
  assemble("inc %eax; ret");
  sandbox_.write("script.txt", "app 7 1.000000: 1 cycles: 7f12345002 hot+0x2 (/gone/lib.so)\n");
  EXPECT_EQ(query("script.txt --debug-dir .", "[.instructions[].self.samples]"), "[0,1]\n");
}

TEST_F(Assembly, AStrippedFunctionReachesAsFarAsItsUnwindTable) {
  assemble(".cfi_startproc; inc %eax; ret; .cfi_endproc; .cfi_startproc; dec %eax; ret; .cfi_endproc");
  sample({{"hot", 2}}, 1);
  sandbox_.output("strip lib.so");
  EXPECT_EQ(query("", ".instructions[].text"), "inc %eax\nret\n");
}

TEST_F(Assembly, TheKernelIsPlacedByItsSymbols) {
  assemble("inc %eax; ret");
  sandbox_.output("mkdir images && cp lib.so images/vmlinux");
  sample({}, 1);
  Profile& profile = loaded_.profile;
  const FileOffset start(0xffffffff9a123400);
  const ModuleId kernel = profile.intern(Module{ModuleKind::kKernel, "[kernel.kallsyms]", module_.build_id});
  const FrameId frame = profile.intern(Frame{profile.intern(Function{kernel, "hot", start}), start + 2});
  loaded_.samples.back().stack = profile.intern(Stack{StackId::kEmpty, frame});
  EXPECT_THAT(listing(""), HasSubstr("give its vmlinux"));
  EXPECT_EQ(query("--debug-dir images", "[.instructions[] | .text, .self.samples]"), "[\"inc %eax\",0,\"ret\",1]\n");
}

TEST_F(Assembly, SoIsTheKernelOfFreeBsd) {
  assemble("inc %eax; ret");
  sandbox_.output("mkdir -p root/boot/kernel && cp lib.so root/boot/kernel/kernel");
  sample({}, 1);
  Profile& profile = loaded_.profile;
  const FileOffset start(0xffffffff80123400);
  const ModuleId kernel = profile.intern(Module{ModuleKind::kKernel, "/boot/kernel/kernel"});
  const FrameId frame = profile.intern(Frame{profile.intern(Function{kernel, "hot", start}), start + 2});
  loaded_.samples.back().stack = profile.intern(Stack{StackId::kEmpty, frame});
  EXPECT_EQ(query("--sysroot root", "[.instructions[] | .text, .self.samples]"), "[\"inc %eax\",0,\"ret\",1]\n");
}

struct Toolchain {
  const char* compiler;
  const char* prefix;  // Of its binutils.
};

class Toolchains : public Annotating, public testing::WithParamInterface<Toolchain> {};

TEST_P(Toolchains, AgreeWithBinutils) {
  const auto [compiler, prefix] = GetParam();
  const std::string_view command = compiler;
  if (!sandbox_.has_program(command.substr(0, command.find(' ')))) GTEST_SKIP() << compiler << " is not installed";
  sandbox_.write("src/loop.c", kLoopSource);
  build(fmt::format("{} -O1 -fno-asynchronous-unwind-tables src/loop.c", compiler));
  sample({{"hot", 0}}, 1);
  // Each instruction as "ADDRESS FILE:LINE TARGET".
  const std::string expected = sandbox_.output(fmt::format(
      R"sh({0}objdump --disassemble=hot --no-show-raw-insn lib.so | grep -P '^ +[0-9a-f]+:' >listed
           paste <(sed -E 's/^ +([0-9a-f]+):.*/0x\1/' listed) \
                 <(cut -d: -f1 listed | {0}addr2line -e lib.so | sed 's/ (disc.*//; s/.*:[0?]$/-/') \
                 <(sed -E 's/.*[ \t,]([0-9a-f]+) <.*/0x\1/; t; s/.*/-/' listed))sh",
      prefix));
  EXPECT_THAT(expected, HasSubstr("/src/loop.c:6"));
  EXPECT_EQ(query("hot", R"jq(.instructions[] | [.address, if .line then "\(.file):\(.line)" else "-" end,
                                                .target // "-"] | @tsv)jq"),
            expected);
  EXPECT_EQ(query("hot", R"([.instructions[] | select(.kind == "call") | .target_name] | unique)"),
            "[\"helper\",\"outside@plt\"]\n");
  EXPECT_EQ(query("hot", ".files[0].state"), "unchanged\n");
}

INSTANTIATE_TEST_SUITE_P(All, Toolchains,
                         testing::Values(Toolchain{"gcc -gdwarf-4", ""}, Toolchain{"gcc -gdwarf-5 -gz", ""},
                                         Toolchain{"clang -gdwarf-4", ""}, Toolchain{"clang -gdwarf-5 -gz", ""},
                                         Toolchain{"aarch64-linux-gnu-gcc -g", "aarch64-linux-gnu-"},
                                         Toolchain{"s390x-linux-gnu-gcc -g", "s390x-linux-gnu-"}));

}  // namespace
}  // namespace stipple::test
