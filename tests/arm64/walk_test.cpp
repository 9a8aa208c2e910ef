// Walks over made-up arm64 stacks, for what no guest has: other kernels' address sizes, and generated code.
#include "unwind/walk.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <map>

#include "unwind/unwind_table.h"

namespace stipple {
namespace {

using testing::ElementsAre;

const Architecture& arm() { return *find_architecture(EM_AARCH64); }
constexpr Rule kLeaf{.kind = Rule::Kind::kFromStackPointer};
constexpr Rule kRoot{.kind = Rule::Kind::kRoot};

// Function N, whose frame is numbered N too, takes the addresses from N * 0x100.
class Program final : public CodeMap {
 public:
  explicit Program(std::map<uint64_t, Rule> rules) : rules_(std::move(rules)) {}

  const Site* site_at(RuntimeAddress address, bool /*in_call*/) override {
    const auto found = rules_.find(address.value / 0x100);
    return found == rules_.end() ? nullptr : &(site_ = {static_cast<FrameId>(found->first), found->second});
  }
  const FrameRules* frame_rules_at(RuntimeAddress /*address*/, bool /*in_call*/) override { return nullptr; }
  bool may_follow_call(ReturnAddress /*address*/) override { return true; }

  // Starts in function 1, with the frame pointer at the top of the stack. A cut stack ends in 0.
  std::vector<uint32_t> walk(uint64_t top, uint64_t link_register, const std::vector<uint64_t>& words,
                             uint64_t result = 0) {
    Registers registers{.pc = 0x110};
    registers.set(0, result);
    registers.set(arm().stack_pointer, top);
    registers.set(arm().frame_pointer, top);
    registers.set(arm().return_column, link_register);
    const UserState state{.stack = {reinterpret_cast<const uint8_t*>(words.data()), 8 * words.size()}};
    std::vector<FrameId> frames;
    if (walk_stack(arm(), registers, state, *this, frames)) frames.emplace_back();
    std::vector<uint32_t> numbers(frames.size());
    std::ranges::transform(frames, numbers.begin(), [](FrameId frame) { return static_cast<uint32_t>(frame); });
    return numbers;
  }

 private:
  std::map<uint64_t, Rule> rules_;
  Site site_;
};

TEST(Arm64Walk, SignaturesAreAsWideAsTheKernelsAddressesAllow) {
  Program program({{1, kLeaf}, {2, kRoot}});
  EXPECT_THAT(program.walk(0xffff'ffff'0000, 0x0075'0000'0000'0210, {}), ElementsAre(1, 2));
  EXPECT_THAT(program.walk(0x7f'ffff'0000, 0x0075'3a80'0000'0210, {}), ElementsAre(1, 2));
  // The stack shows that these bits are part of an address.
  EXPECT_THAT(program.walk(0xffff'ffff'0000, 0x0075'3a80'0000'0210, {}), ElementsAre(1, 0));
}

TEST(Arm64Walk, ANewThreadDoesNotHaveItsParentsCallers) {
  Program program({{1, {.kind = Rule::Kind::kFromStackPointer, .root_if_result_is_zero = true}}, {2, kRoot}});
  EXPECT_THAT(program.walk(0x7000, 0x210, {}, 1234), ElementsAre(1, 2));
  EXPECT_THAT(program.walk(0x7000, 0x210, {}, 0), ElementsAre(1));
}

TEST(Arm64Walk, ANewProcessHasNeitherLinkNorFramePointer) {
  Program program({{1, kLeaf}});
  // The frame pointer is where the stack is.
  EXPECT_THAT(program.walk(0, 0, {}), ElementsAre(1));
  EXPECT_THAT(program.walk(0x7000, 0, {}), ElementsAre(1, 0));
}

TEST(Arm64Walk, TheLazyResolversFrameIncludesWhatThePltPushed) {
  constexpr Rule::Kind kKind = Rule::Kind::kFromStackPointer;
  Program program({{1, {16, 8, 0, kKind}}, {2, {16, -8, 0, kKind}}, {3, kRoot}});
  EXPECT_THAT(program.walk(0x7000, 0, {0, 0, 0, 0x210, 0, 0x310}), ElementsAre(1, 2, 3));
}

TEST(Arm64Walk, AFrameRecordDoesNotSayHowLargeItsFrameIs) {
  constexpr uint64_t kTop = 0x7000;
  // Function 1 has two locals above its record, and they look like a record that leads to function 4.
  const std::vector<uint64_t> stack{kTop + 32, 0x210, kTop + 32, 0x410, 0, 0x310};
  const Rule with_record{16, -8, -16, Rule::Kind::kFromStackPointer};
  const Rule without{16, -8, 0, Rule::Kind::kFromStackPointer};
  const auto walk = [&](Rule caller) {
    return Program({{1, frame_pointer_rule(arm())}, {2, caller}, {3, kRoot}, {4, kRoot}}).walk(kTop, 0, stack);
  };
  EXPECT_THAT(walk(with_record), ElementsAre(1, 2, 3));
  EXPECT_THAT(walk(without), ElementsAre(1, 2, 0));
}

}  // namespace
}  // namespace stipple
