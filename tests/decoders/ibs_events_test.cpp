#include "pmu/decode/ibs_events.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "base/text.h"
#include "words.h"

namespace stipple {
namespace {

// OProfile's conditions for family 10h, as bits of the fetch control, IbsOpData or IbsOpData3. "!" is a clear bit, "n"
// a bit of IbsOpData2, "s" its source, and "+" the first of the 16 bits that are added.
const std::map<uint16_t, std::string_view> kConditions{// clang-format off
    {0xF000, ""}, {0xF001, "!50 !51 !52 !55 !56"}, {0xF002, ""}, {0xF003, "50"}, {0xF004, "!50"}, {0xF005, "52 !55"},
    {0xF006, "55 !56"}, {0xF007, "55 56"}, {0xF008, "51"}, {0xF009, "50 !51"}, {0xF00A, "52 !53 !54"},
    {0xF00B, "52 53 !54"}, {0xF00C, "52 !53 54"}, {0xF00E, "+32"},
    {0xF100, ""}, {0xF101, "+16"}, {0xF102, "+0"}, {0xF103, "37"}, {0xF104, "37 36"}, {0xF105, "37 35"},
    {0xF106, "37 35 36"}, {0xF107, "37 34"}, {0xF108, "37 34 36"}, {0xF109, "32"},
    {0xF200, ""}, {0xF201, "0"}, {0xF202, "1"}, {0xF203, "17 !2"}, {0xF204, "17 2 !3"}, {0xF205, "17 2 3"},
    {0xF206, "7"}, {0xF207, "!7"}, {0xF208, "8"}, {0xF209, "9"}, {0xF20A, "10"}, {0xF20B, "0 11"}, {0xF20C, "0 12"},
    {0xF20D, "14"}, {0xF20E, "13"}, {0xF20F, "15"}, {0xF210, "16"}, {0xF211, "17 !2 !4 !5"}, {0xF212, "17 !2 4"},
    {0xF213, "17 !2 !4 5"}, {0xF215, "17 2 !3 !6 !19"}, {0xF216, "17 2 !3 6 !19"}, {0xF217, "17 2 !3 !6 19"},
    {0xF219, "0 7 +32"},
    {0xF240, "!n4"}, {0xF241, "n4"}, {0xF242, "!n4 s1"}, {0xF243, "!n4 s2"}, {0xF244, "n4 s2"}, {0xF245, "!n4 s3"},
    {0xF246, "n4 s3"}, {0xF247, "!n4 s7"}, {0xF248, "n4 s7"}, {0xF249, "!n5 s2"}, {0xF24A, "n5 s2"},
    {0xF24B, "!n4 +32"}, {0xF24C, "n4 +32"}};
// clang-format on

uint32_t by_oprofile(uint16_t code, const IbsRegisters& registers) {
  const uint64_t word = code < 0xF100 ? *registers.control : code < 0xF200 ? registers.data : registers.data3;
  if (code >= 0xF200 && (word & 3) == 0) return 0;
  if (code >= 0xF240 && ((word & 0x81) != 0x81 || (registers.data2 & 7) == 0)) return 0;
  uint32_t amount = 1;
  for (const std::string_view term : split(kConditions.at(code), ' ')) {
    const unsigned number = *parse_number<unsigned>(term.substr(term.find_first_of("0123456789")));
    const uint64_t tested = term.find('n') != std::string_view::npos ? registers.data2 : word;
    if (term[0] == '+') {
      amount = word >> number & 0xFFFF;
    } else if (term[0] == 's' ? (registers.data2 & 7) != number : (tested >> number & 1) == (term[0] == '!')) {
      return 0;
    }
  }
  return amount;
}

TEST(IbsEvents, AllAgreeWithOprofileOnRandomRegisters) {
  ASSERT_EQ(all_ibs_events().size(), kConditions.size());
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must come back.
  for (const IbsEvent& event : all_ibs_events()) {
    int met = 0;
    for (int i = 0; i < 2000; ++i) {
      const IbsRegisters registers{.kind = event.kind(),
                                   .family = 0x10,
                                   .control = random(),
                                   .data = random(),
                                   .data2 = random(),
                                   .data3 = random()};
      ASSERT_EQ(event.amount(registers), by_oprofile(event.code, registers)) << event.name << " in round " << i;
      met += event.amount(registers) != 0;
    }
    EXPECT_GT(met, 0) << event.name;
  }
}

uint32_t amount(std::string_view name, const IbsRegisters& registers) {
  return std::ranges::find(all_ibs_events(), name, &IbsEvent::name)->amount(registers);
}

TEST(IbsEvents, TheFamilyDecidesWhichBitsCount) {
  const uint64_t invalid = test::with_bits({38});
  EXPECT_EQ(amount("IBS_OP_ALL", {.family = 0x10, .data = invalid}), 1U);
  EXPECT_EQ(amount("IBS_OP_ALL", {.family = 0x15, .data = invalid}), 0U);
  EXPECT_EQ(amount("IBS_FETCH_ALL", {.family = 0x15}), 0U) << "an op is no fetch";
  EXPECT_EQ(amount("IBS_OP_NB_LOCAL_DRAM", {.family = 0x12, .data2 = 0x13, .data3 = 0x81}), 1U);
  EXPECT_EQ(amount("IBS_OP_BANK_CONF_LOAD", {.family = 0x14, .data3 = 0x201}), 0U);
  EXPECT_EQ(amount("IBS_OP_NB_REMOTE_CACHE", {.capabilities = 0xBFF, .data2 = 0x15, .data3 = 0x100081}), 1U);
  const IbsRegisters milan_fetch{
      .kind = IbsRegisters::Kind::kFetch, .family = 0x19, .control = test::with_bits({50}), .instruction = 1};
  EXPECT_EQ(amount("IBS_FETCH_ICACHE_HITS", milan_fetch) + amount("IBS_FETCH_ICACHE_MISSES", milan_fetch), 0U);
}

}  // namespace
}  // namespace stipple
