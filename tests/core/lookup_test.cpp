// The tables that stand in for slower searches give the answers of those searches.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "analysis/tally.h"
#include "binary/address_slices.h"
#include "binary/binary.h"
#include "support/sandbox.h"
#include "unwind/site_table.h"

namespace stipple {
namespace {

TEST(SiteTable, GivesBackEverySiteAndKeepsOnlyPlainOnesForTheShortCut) {
  using enum Rule::Kind;
  const std::vector<std::pair<Rule, bool>> rules{
      {{16, -8, -16, kFromFramePointer}, true},        {{INT32_MAX, -8, 0, kFromStackPointer}, true},
      {{-8, -8, 0, kFromFramePointer}, false},         {{0, 0, 0, kFromStackPointer}, false},
      {{16, -8, -16, kFromFramePointer, true}, false}, {{.kind = kRoot}, false}};
  constexpr uint64_t kFar = uint64_t{1} << 32;
  SiteTable table;
  for (uint32_t i = 0; i < 1000; ++i) table.add(FileOffset(i), {FrameId{i}, rules[i % rules.size()].first});
  table.add(FileOffset(kFar), {FrameId{1000}, rules[0].first});
  for (uint32_t i = 0; i < 1000; ++i) {
    const Site site = table.find(FileOffset(i)).value_or(Site{FrameId{UINT32_MAX}});
    EXPECT_EQ(site.frame, FrameId{i});
    EXPECT_TRUE(site.rule == rules[i % rules.size()].first) << i;
    EXPECT_EQ(table.find_plain(FileOffset(i)) != nullptr, rules[i % rules.size()].second) << i;
  }
  EXPECT_EQ(table.find(FileOffset(kFar)).value_or(Site{}).frame, FrameId{1000});
  EXPECT_FALSE(table.find(FileOffset(kFar + 1)));
}

TEST(AddressSlices, CountAsABinarySearchDoes) {
  for (const std::vector<uint64_t>& starts :
       {std::vector<uint64_t>{}, {7}, {7, 7, 7}, {3, 4, 4, 90, 91, 92, 1000}, {0, 5, UINT64_MAX}}) {
    const auto start_of = [&](uint32_t i) { return starts[i]; };
    const AddressSlices slices(static_cast<uint32_t>(starts.size()), start_of);
    for (uint64_t address = UINT64_MAX - 5; address != 1100; ++address) {
      ASSERT_EQ(slices.count_up_to(address, start_of), std::ranges::upper_bound(starts, address) - starts.begin());
    }
  }
}

TEST(Symbols, OneAnswerHoldsAsFarAsIsSaidAlsoAmongNestedOnes) {
  const test::Sandbox sandbox;
  sandbox.write("nested.s", R"(
    .text
    .type outer, %function; .type inner, %function; .type brief, %function
    outer: brief: .zero 16
    inner: .zero 16
    label: .zero 48
    .size outer, 64; .size inner, 8; .size brief, 4)");
  sandbox.output("gcc -shared -nostdlib -Wl,-Ttext=0x10000 -o nested.so nested.s");
  Binary binary(ElfFile::open(sandbox.path("nested.so")), "nested.so", {});
  std::vector<std::pair<uint64_t, std::string_view>> runs;
  for (LinkAddress start(0x10000); start < LinkAddress(0x10040); start = binary.end_of_same_symbol(start)) {
    const auto name_at = [&](LinkAddress address) { return binary.find_symbol(address).value_or(Symbol{}).name; };
    runs.emplace_back(start.value - 0x10000, name_at(start));
    ASSERT_GT(binary.end_of_same_symbol(start).value, start.value);
    EXPECT_EQ(name_at(binary.end_of_same_symbol(start) - 1), runs.back().second);
  }
  using ::testing::Pair;
  EXPECT_THAT(runs, ::testing::ElementsAre(Pair(0, "brief"), Pair(4, "outer"), Pair(16, "inner"), Pair(24, "outer"),
                                           Pair(32, "outer")));
}

TEST(Tally, HasEverySampleWheneverItIsAsked) {
  Tally tally(true, false);
  std::map<std::tuple<EventId, StackId, ThreadId>, Weight> expected;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a failure must come again.
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (const int count : {1, 31, 5000}) {
    for (int i = 0; i < count; ++i) {
      const Sample sample{.period = below(9),
                          .stack = StackId{below(300)},
                          .thread = ThreadId{below(3)},
                          .event = EventId{below(2)},
                          .cpu = below(4)};
      tally.add(sample);
      expected[{sample.event, sample.stack, sample.thread}] += Weight::of(sample);
    }
    decltype(expected) found;
    for (const EventId event : {EventId{0}, EventId{1}, EventId{2}}) {
      for (const TallyRow& row : tally.rows(event)) found[{event, row.stack, row.thread}] = row.weight;
    }
    EXPECT_TRUE(found == expected) << count;
  }
}

}  // namespace
}  // namespace stipple
