#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>

#include <map>

#include "binary/demangle.h"
#include "unwind/call_frame_info.h"
#include "unwind/plain_rules.h"
#include "unwind/return_search.h"
#include "unwind/walk.h"

namespace stipple {
namespace {

using Kind = Rule::Kind;
using namespace std::string_view_literals;

constexpr uint64_t kStackStart = 0x7000;

// Code at 0xN00 is frame N.
class ScriptedCode final : public CodeMap {
 public:
  explicit ScriptedCode(std::map<uint32_t, Rule> rules) : rules_(std::move(rules)) {}

  const Site* site_at(RuntimeAddress address, bool /*in_call*/) override {
    const auto found = rules_.find(static_cast<uint32_t>(address.value >> 8));
    return found == rules_.end() ? nullptr : &(site_ = {FrameId{found->first}, found->second});
  }
  const FrameRules* frame_rules_at(RuntimeAddress /*address*/, bool /*in_call*/) override { return nullptr; }
  bool may_follow_call(ReturnAddress address) override { return address.value % 0x100 == 0x10; }

 private:
  std::map<uint32_t, Rule> rules_;
  Site site_;
};

using Walked = std::pair<std::vector<uint32_t>, std::optional<Counter>>;

Walked walk(std::map<uint32_t, Rule> rules, const std::vector<uint64_t>& words, bool filled_window = false) {
  const Architecture& architecture = *find_architecture(EM_X86_64);
  Registers registers{.pc = 0x100};
  registers.set(architecture.stack_pointer, kStackStart);
  registers.set(architecture.frame_pointer, kStackStart + 8);
  ByteWriter stack;
  for (const uint64_t word : words) stack.u64(word);
  ScriptedCode code(std::move(rules));
  std::vector<FrameId> frames;
  Walked walked;
  walked.second =
      walk_stack(architecture, registers, {.word_size = 8, .stack = stack.view(), .stack_filled_window = filled_window},
                 code, frames);
  for (const FrameId frame : frames) walked.first.push_back(index_of(frame));
  return walked;
}

constexpr Rule kRoot{.kind = Kind::kRoot};
constexpr Rule kTwoWords{16, -8, 0, Kind::kFromStackPointer};
constexpr Rule kGuessedFramePointer{16, -8, -16, Kind::kFromFramePointer, true};

TEST(Walk, FollowsRulesToTheRoot) {
  EXPECT_EQ(walk({{1, kTwoWords}, {2, kTwoWords}, {3, kRoot}}, {0, 0x210, 0, 0x310}), Walked({1, 2, 3}, std::nullopt));
}

TEST(Walk, AReturnAddressAtAFunctionsStartBelongsToTheFunctionBefore) {
  EXPECT_EQ(walk({{1, kTwoWords}, {2, kRoot}, {3, kTwoWords}}, {0, 0x300}), Walked({1, 2}, std::nullopt));
}

TEST(Walk, SaysWhyItStops) {
  EXPECT_EQ(walk({{1, kTwoWords}}, {0, 0x110}, true), Walked({1, 1}, Counter::kCutWindow));
  EXPECT_EQ(walk({{1, kTwoWords}}, {0, 0x110}), Walked({1, 1}, Counter::kCutUntouchedPage));
  EXPECT_EQ(walk({{1, kTwoWords}}, {0, 0x910}), Walked({1}, Counter::kCutUnmapped));
  EXPECT_EQ(walk({{1, {.kind = Kind::kNone}}}, {}), Walked({1}, Counter::kCutNoRule));
  EXPECT_EQ(walk({{1, {-16, -8, 0, Kind::kFromStackPointer}}}, {0}), Walked({1}, Counter::kCutBadRule));
}

TEST(Walk, AFramePointerCountsOnlyIfItLeadsBehindACall) {
  EXPECT_EQ(walk({{1, kGuessedFramePointer}, {2, kRoot}}, {0, 0, 0x210}), Walked({1, 2}, std::nullopt));
  EXPECT_EQ(walk({{1, kGuessedFramePointer}, {2, kRoot}}, {0, 0, 0x211}), Walked({1}, Counter::kCutNoRule));
}

TEST(ReturnSearch, AddsUpWhatTheCodePopsOnItsWayOut) {
  const auto search = [](std::string_view code) {
    const x86::CodeView view{[&](LinkAddress at) { return as_bytes(code.substr(std::min(at.value, code.size()))); }};
    return x86::search_return(view, LinkAddress(0), false);
  };
  EXPECT_EQ(search("\xc3"), (Rule{8, -8, 0, Kind::kFromStackPointer, true}));
  // add $24,%rsp; pop %rbp; ret
  EXPECT_EQ(search("\x48\x83\xc4\x18\x5d\xc3"), (Rule{40, -8, -16, Kind::kFromStackPointer, true}));
  // leave; ret
  EXPECT_EQ(search("\xc9\xc3"), kGuessedFramePointer);
  // ud2; and a loop with no way out
  EXPECT_EQ(search("\x0f\x0b\xc3"), std::nullopt);
  EXPECT_EQ(search("\xeb\xfe"sv), std::nullopt);
}

TEST(PlainRules, AgreeWithLibdwThroughoutTheCAndCppLibraries) {
  for (const char* symbol : {"malloc", "__cxa_throw"}) {
    Dl_info library{};
    ASSERT_NE(dladdr(dlsym(RTLD_NEXT, symbol), &library), 0);
    Binary binary(ElfFile::open(library.dli_fname), library.dli_fname, {});
    const Architecture& architecture = *find_architecture(binary.file().machine());
    CallFrameInfo reference(binary, architecture);
    const FunctionIndex functions(binary.file());
    PlainRules plain(binary.file(), architecture);
    const ElfSection& text = *binary.file().section(".text");
    uint64_t asked = 0;
    uint64_t answered = 0;
    for (uint64_t offset = 0; offset < text.size; offset += 7, ++asked) {
      const auto function = functions.entry_before(text.address + offset);
      const auto rule = function ? plain.rule_at(*function, text.address + offset) : std::nullopt;
      if (!rule) continue;
      ASSERT_EQ(rule, reference.rule_at(text.address + offset)) << library.dli_fname << " at " << offset;
      ++answered;
    }
    EXPECT_GT(answered, asked * 9 / 10);
  }
}

TEST(Demangle, CppAndBothRustSchemes) {
  EXPECT_EQ(demangle("_ZN5space4workEi"), "space::work(int)");
  EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
  EXPECT_EQ(demangle("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
  EXPECT_EQ(demangle("_Zombie"), "_Zombie");
}

}  // namespace
}  // namespace stipple
