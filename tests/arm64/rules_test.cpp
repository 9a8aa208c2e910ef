// Rules from arm64 instructions, judged by the compiler's own tables and by small programs. It runs on any host.
#include <elf.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "binary/plt.h"
#include "support/sandbox.h"
#include "unwind/arm64_instruction.h"
#include "unwind/arm64_rules.h"
#include "unwind/unwind_table.h"

namespace stipple {
namespace {

using testing::ElementsAre;

const Architecture& arm() { return *find_architecture(EM_AARCH64); }

std::string describe(const std::optional<Rule>& rule) {
  if (!rule || rule->kind >= Rule::Kind::kGeneral) return "none";
  return fmt::format("{}+{} lr@{} fp@{}", rule->kind == Rule::Kind::kFromStackPointer ? "sp" : "fp", rule->cfa_offset,
                     rule->return_offset, rule->frame_pointer_offset);
}

class Arm64Code : public testing::Test {
 protected:
  Binary link(std::string_view assembly, std::string_view flags = "-fuse-ld=lld") {
    sandbox_.write("code.s", fmt::format(".type f, %function\nf:\n{}\n.size f, . - f\n", assembly));
    sandbox_.output(
        fmt::format("clang --target=aarch64-linux-gnu -march=armv8.5-a -nostdlib -shared {} code.s -o code.so", flags));
    return {ElfFile::open(sandbox_.path("code.so")), "code.so", {}};
  }

  // For each instruction, the rule when it is interrupted or, for a call, while that runs.
  std::vector<std::string> rules(std::string_view assembly, std::string_view section_name = ".text") {
    Binary binary = link(assembly);
    CallFrameInfo tables(binary, arm());
    const ElfSection& section = *binary.file().section(section_name);
    std::vector<std::string> found;
    for (ByteReader code(section.bytes); code.remaining() > 0;) {
      const LinkAddress address = section.address + (section.size - code.remaining());
      const bool calls = arm64::decode(code.u32()).kind == arm64::Instruction::Kind::kCall;
      found.push_back(describe(tables.rule_at(calls ? address + 3 : address)));
    }
    return found;
  }

  test::Sandbox sandbox_;
};

TEST_F(Arm64Code, SignedFunctionWithoutATable) {
  EXPECT_THAT(rules("paciasp; stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; retaa"),
              ElementsAre("sp+0 lr@0 fp@0", "sp+0 lr@0 fp@0", "sp+48 lr@-40 fp@-48", "sp+48 lr@-40 fp@-48",
                          "sp+48 lr@-40 fp@-48", "sp+0 lr@0 fp@0"));
}

TEST_F(Arm64Code, FunctionThatNeverReturnsIsFollowedFromItsStart) {
  EXPECT_THAT(rules("str x30, [sp, #-16]!; mov x12, #5000; sub sp, sp, x12; 1: blr x0; b 1b"),
              ElementsAre("sp+0 lr@0 fp@0", "sp+16 lr@0 fp@0", "sp+16 lr@0 fp@0", "sp+5016 lr@-16 fp@0",
                          testing::StartsWith("sp+5016")));
}

TEST_F(Arm64Code, LostReturnAddressGivesNoRule) {
  EXPECT_THAT(rules("mov x30, #0; blr x0; ret"), ElementsAre("sp+0 lr@0 fp@0", "none", "sp+0 lr@0 fp@0"));
}

TEST_F(Arm64Code, TableThatDescribesOnlyTheBodyIsCorrectedAtBothEnds) {
  EXPECT_THAT(rules(".cfi_startproc; stp x29, x30, [sp, #-16]!; mov x29, sp; .cfi_def_cfa w29, 16; .cfi_offset w30, -8;"
                    ".cfi_offset w29, -16; blr x0; ldp x29, x30, [sp], #16; ret; .cfi_endproc"),
              ElementsAre("sp+0 lr@0 fp@0", "sp+16 lr@-8 fp@-16", "fp+16 lr@-8 fp@-16", "fp+16 lr@-8 fp@-16",
                          "sp+0 lr@0 fp@0"));
}

TEST_F(Arm64Code, SignalReturnIsNotTakenForALeaf) {
  Binary binary = link("ret; nop; mov x8, #139; svc #0; ret");
  UnwindTable table(binary, arm());
  const LinkAddress start = binary.file().section(".text")->address + 8;
  EXPECT_EQ(table.rule_at(start - 1, true).kind, Rule::Kind::kSignal);
  EXPECT_EQ(table.rule_at(start, false).kind, Rule::Kind::kSignal);
  EXPECT_EQ(table.rule_at(start + 4, false).kind, Rule::Kind::kSignal);
}

TEST_F(Arm64Code, OnlyTheResolversStubHasAFrame) {
  std::vector<std::string> expected(12, "sp+0 lr@0 fp@0");
  std::fill_n(expected.begin() + 1, 7, "sp+16 lr@0 fp@0");
  EXPECT_EQ(rules("b strlen", ".plt"), expected);
}

TEST_F(Arm64Code, StubsOfEachLinkerAreNamed) {
  for (const char* flags : {"-fuse-ld=lld", "-fuse-ld=lld -Wl,-z,force-bti,-z,pac-plt", "-fuse-ld=mold"}) {
    const Binary binary = link("bl strlen; bl _Z4spinv", flags);
    const ElfSection& section = *binary.file().section(".plt");
    std::map<std::string, uint64_t> sizes;
    for (uint64_t offset = 0; offset < section.size; ++offset) {
      ++sizes[find_plt_stub(binary.file(), section.address + offset)->name];
    }
    const uint64_t size = (section.size - 32) / 2;
    EXPECT_EQ(sizes, (decltype(sizes){{".plt", 32}, {"strlen@plt", size}, {"spin()@plt", size}})) << flags;
  }
}

constexpr const char* kLibc = "/usr/aarch64-linux-gnu/lib/libc.so.6";

TEST(Arm64Library, OnlyInCloneDoesAResultOfZeroEndTheStack) {
  Binary binary(ElfFile::open(kLibc), kLibc, {});
  CallFrameInfo table(binary, arm());
  const ElfSection& text = *binary.file().section(".text");
  std::vector<std::string_view> functions;
  for (LinkAddress address = text.address; text.contains(address); address = address + 4) {
    if (ByteReader(text.bytes).at(address - text.address).u32() != 0xd4000001) continue;
    for (const int after : {0, 4, 8, 12}) {
      if (table.rule_at(address + after).value_or(Rule{}).root_if_result_is_zero)
        functions.push_back(binary.find_symbol(address)->name);
    }
  }
  EXPECT_THAT(functions, ElementsAre("clone", "clone"));
}

// GCC's tables are right at every instruction. Rules may differ from them and still lead to the same place.
TEST(Arm64Library, BothSearchesAgreeWithGccsTables) {
  Binary binary(ElfFile::open(kLibc), kLibc, {});
  const ElfFile& file = binary.file();
  const arm64::CodeView code{[&](LinkAddress from) { return file.loaded_from(from); },
                             [&](LinkAddress at) { return find_plt_section(file, at) != nullptr; }};
  Architecture tables_only = arm();
  tables_only.machine = EM_NONE;
  CallFrameInfo tables(binary, tables_only);
  const auto differ = [](int one, int other) { return one != 0 && other != 0 && one != other; };

  const ElfSection& text = *file.section(".text");
  int asked = 0;
  int answered = 0;
  std::vector<std::string> wrong;
  for (LinkAddress address = text.address; text.contains(address); address = address + 4 * 7) {
    const bool calls = arm64::decode(ByteReader(code.from(address)).u32()).kind == arm64::Instruction::Kind::kCall;
    const auto stated = tables.rule_at(address);
    const bool is_padding = ByteReader(code.from(address)).u32() == 0xd503201f;
    if (!stated || stated->kind >= Rule::Kind::kGeneral || is_padding) continue;
    const LinkAddress next = calls ? address + 4 : address;
    const auto symbol = binary.find_symbol(address);
    const auto onward = arm64::search_return(code, next, calls);
    const auto so_far = symbol && symbol->sized ? arm64::search_from_start(code, symbol->start, next, calls) : onward;
    ++asked;
    answered += onward.has_value();
    for (const auto& found : {onward, so_far}) {
      if (found && ((found->kind == stated->kind && found->cfa_offset != stated->cfa_offset) ||
                    differ(found->return_offset, stated->return_offset) ||
                    differ(found->frame_pointer_offset, stated->frame_pointer_offset))) {
        wrong.push_back(fmt::format("{:x}: {}, not {}", address.value, describe(found), describe(stated)));
      }
    }
  }
  EXPECT_GT(answered, 0.95 * asked);
  EXPECT_THAT(wrong, testing::IsEmpty()) << wrong.size() << " of " << asked;
}

}  // namespace
}  // namespace stipple
