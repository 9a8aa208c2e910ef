// The rules that tell kinds of sharing apart, on samples made by hand.
#include "analysis/sharing_view.h"

#include <gtest/gtest.h>

namespace stipple {
namespace {

constexpr uint64_t kModified = 0x10668800842;
constexpr uint64_t kStore = 0x1E05080144;
constexpr uint64_t kZen3OtherCache = 0x81629088842;

struct Touch {
  int32_t tid = 1;
  uint64_t address = 0x1000;
  uint64_t source = kModified;
  int32_t pid = 1;
  uint64_t time = 0;
  std::optional<uint64_t> physical_address;
  std::optional<IbsRegisters> ibs;
};

// The verdict on each contended line.
std::string verdicts(const std::vector<Touch>& touches) {
  Profile profile;
  SharingView view(profile, 64);
  for (const Touch& touch : touches) {
    ByteWriter payload;
    Details{.data_address = touch.address,
            .physical_address = touch.physical_address,
            .data_source = touch.source,
            .ibs = touch.ibs}
        .encode(payload);
    view.add({.time = touch.time, .thread = profile.intern(Thread{touch.pid, touch.tid}), .payload = payload.view()});
  }
  std::string text;
  for (const SharedLine& line : view.finish().lines) text.append(name_of(line.sharing)).append(";");
  return text;
}

// Goes through each phase's touches so many times, one phase after the other.
std::string verdicts_of_phases(std::initializer_list<std::pair<int, std::vector<Touch>>> phases) {
  std::vector<Touch> touches;
  for (const auto& [rounds, round] : phases) {
    for (int i = 0; i < rounds; ++i) touches.insert(touches.end(), round.begin(), round.end());
  }
  for (size_t i = 0; i < touches.size(); ++i) touches[i].time = i + 1;
  return verdicts(touches);
}

// Each thread loads and stores at its address.
std::vector<Touch> updates(std::initializer_list<Touch> loads) {
  std::vector<Touch> touches;
  for (const Touch& load : loads) touches.insert(touches.end(), {load, {load.tid, load.address, kStore}});
  return touches;
}

TEST(SharingRules, WritersDecide) {
  EXPECT_EQ(verdicts({{1}, {2, 0x1000, kStore}}), "true;");
  EXPECT_EQ(verdicts({{1}, {2, 0x1008, kStore}}), "false;");
  EXPECT_EQ(verdicts({{1}, {2}, {3, 0x1008, kStore}}), "false;") << "two readers of one constant share nothing";
  EXPECT_EQ(verdicts({{1}, {1, 0x1000, kStore}}), "unknown;");
  EXPECT_EQ(verdicts({{1}, {2, 0x1040, kStore}}), "unknown;");
}

TEST(SharingRules, WithoutStoresReadersDecide) {
  EXPECT_EQ(verdicts({{1}, {2}}), "true;");
  EXPECT_EQ(verdicts({{1}, {2, 0x1008}}), "false;");
  EXPECT_EQ(verdicts({{1}, {2}, {3, 0x1008}}), "unknown;");
}

TEST(SharingRules, RareWritersAndThoseOfAnotherTimeDoNotMakeSharingTrue) {
  const std::vector<Touch> reset{{9, 0x1000, kStore}, {9, 0x1008, kStore}};
  const std::vector<Touch> apart = updates({{1, 0x1000}, {2, 0x1008}});
  EXPECT_EQ(verdicts_of_phases({{1, reset}, {50, apart}}), "false;");
  EXPECT_EQ(verdicts_of_phases({{100, reset}, {50, apart}}), "false;");
  EXPECT_EQ(verdicts_of_phases({{25, apart}, {1, reset}, {25, apart}}), "false;");
  EXPECT_EQ(verdicts_of_phases({{50, apart}, {50, updates({{3, 0x1000}, {4, 0x1008}})}}), "false;");
  EXPECT_EQ(verdicts_of_phases({{50, apart}, {50, updates({{2, 0x1000}, {1, 0x1008}})}}), "false;");
  EXPECT_EQ(verdicts_of_phases({{1, reset}, {50, {{1, 0x1000}, {2, 0x1008, kStore}}}}), "false;") << "a constant";
  EXPECT_EQ(verdicts_of_phases({{50, {{1}, {2, 0x1008}}}, {50, {{3}, {4, 0x1008}}}}), "false;") << "without stores";
}

TEST(SharingRules, TrueSharingStaysTrueWhenItIsSparseOrUneven) {
  const std::vector<Touch> first = updates({{1}, {2}});
  const std::vector<Touch> second = updates({{1, 0x1008}, {2, 0x1008}});
  EXPECT_EQ(verdicts_of_phases({{50, {{1, 0x1000, kStore}}}, {50, {{2}}}}), "true;") << "a hand-over";
  EXPECT_EQ(verdicts_of_phases({{1, first}, {1, second}}), "true;");
  EXPECT_EQ(verdicts_of_phases({{50, updates({{1}})}, {1, updates({{2}})}, {50, updates({{1}})}}), "true;");
  EXPECT_EQ(verdicts_of_phases({{3, second}, {100, {{1, 0x1000, kStore}, {2, 0x1000, kStore}}}, {3, second}}), "true;")
      << "data beside its busy lock";
  std::vector<Touch> histogram;
  for (uint64_t address = 0x1000; address < 0x1040; address += 4) {
    histogram.insert(histogram.end(), {{1, address, kStore}, {2, address}});
  }
  EXPECT_EQ(verdicts_of_phases({{20, histogram}}), "true;");
}

TEST(SharingRules, IbsKnowsHowWideAnAccessIs) {
  const IbsRegisters sixteen_bytes{.data3 = 5 << 22 | 2};
  EXPECT_EQ(verdicts({{1, 0x1008}, {.tid = 2, .source = kStore, .ibs = sixteen_bytes}}), "true;");
  EXPECT_EQ(verdicts({{1, 0x1010}, {.tid = 2, .source = kStore, .ibs = sixteen_bytes}}), "false;");
}

TEST(SharingRules, WhereModifiedLinesAreNotReportedItTakesAWriter) {
  EXPECT_EQ(verdicts({{1, 0x1000, kZen3OtherCache}, {2, 0x1008, kZen3OtherCache}}), "");
  EXPECT_EQ(verdicts({{1, 0x1000, kZen3OtherCache}, {2, 0x1008, kStore}}), "false;");
}

TEST(SharingRules, ProcessesShareOnlyTheKernelAndTheSameMemory) {
  constexpr uint64_t kKernel = 0xFFFF888000001000;
  EXPECT_EQ(verdicts({{1}, {2, 0x1008, kStore, 2}}), "unknown;");
  EXPECT_EQ(verdicts({{1, kKernel}, {2, kKernel + 8, kStore, 2}}), "false;");
  const Touch early{1, 0x1000, kModified, 1, 10, 0x9000};
  const Touch late{1, 0x1000, kModified, 1, 30, 0x9000};
  EXPECT_EQ(verdicts({early, {2, 0x7008, kStore, 2, 20, 0x9008}, late}), "false;");
  EXPECT_EQ(verdicts({early, late, {2, 0x7008, kStore, 2, 40, 0x9008}}), "unknown;") << "the page was reused";
}

TEST(SharingRules, ALineMayHaveSeveralPhysicalAddresses) {
  const auto load = [](uint64_t time, uint64_t page) { return Touch{1, 0x1000, kModified, 1, time, page}; };
  const auto store = [](uint64_t time, uint64_t page) { return Touch{2, 0x7008, kStore, 2, time, page + 8}; };
  EXPECT_EQ(verdicts({load(10, 0x9000), store(20, 0x9000), load(30, 0x9000), load(40, 0x5000)}), "false;");
  EXPECT_EQ(verdicts({load(10, 0x9000), store(20, 0x9000), load(30, 0x9000), load(40, 0x5000), store(50, 0x5000),
                      load(60, 0x5000)}),
            "false;");
  EXPECT_EQ(verdicts({load(10, 0x9000), store(20, 0x5000), load(30, 0x5000)}), "unknown;") << "it came there later";
}

}  // namespace
}  // namespace stipple
