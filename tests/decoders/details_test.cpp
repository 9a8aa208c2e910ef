#include "model/details.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "pmu/decode/data_source.h"

namespace stipple {
namespace {

Details everything() {
  return {.exact_ip = true,
          .data_address = UINT64_MAX,
          .physical_address = 0x270485CE0,
          .data_page_size = 4096,
          .weight = 0,
          .instruction_latency = 113,
          .retire_latency = 7,
          .data_source = 0x83629808042,
          .transaction = 0xFF00000006,
          .branches = {{0xFFFFFFFF81000010, 0x401000, 0x52}, {0x401020, 0, 1}},
          .ibs = IbsRegisters{.capabilities = 0xBFF,
                              .family = 0x19,
                              .model = 0x11,
                              .control = 1,
                              .instruction = 2,
                              .physical_address = 3,
                              .extra = 4,
                              .data = 5,
                              .data2 = 6,
                              .data3 = 7,
                              .data_address = 8,
                              .branch_target = 0},
          .data_region = "/bin/app",
          .data_symbol = "counters",
          .data_symbol_offset = 8,
          .branch_frames = {FrameId{0}, FrameId{300}, FrameId{2}, FrameId{3}}};
}

TEST(Details, EveryFieldComesBackAndNoneLingers) {
  Details read;
  for (const Details& written :
       {everything(), Details{.ibs = IbsRegisters{.kind = IbsRegisters::Kind::kFetch, .instruction = 9}}, Details()}) {
    ByteWriter payload;
    written.encode(payload);
    read.decode(payload.view());
    EXPECT_EQ(read, written);
  }
}

TEST(Details, TheDocumentedExampleIsWhatIsWritten) {
  ByteWriter payload;
  Details().encode(payload);
  EXPECT_EQ(payload.size(), 0U);
  Details{.exact_ip = true, .data_address = 0x1000, .weight = 104}.encode(payload);
  EXPECT_EQ(to_hex(payload.view()), "00010280200868");
}

TEST(Details, NumbersOfEveryLengthAreLeb128) {
  Details many;
  for (int shift = 0; shift < 64; ++shift) {
    for (const uint64_t number : {UINT64_MAX >> shift, uint64_t{1} << shift, uint64_t{0x123456789ABCDEF} >> shift}) {
      ByteWriter expected;
      expected.u8(8);
      expected.varint(number);
      ByteWriter payload;
      Details{.weight = number}.encode(payload);
      EXPECT_EQ(to_hex(payload.view()), to_hex(expected.view()));
      many.branches.push_back({number, ~number, number});
    }
  }
  ByteWriter payload;
  many.encode(payload);
  Details read;
  read.decode(payload.view());
  EXPECT_EQ(read, many);
}

TEST(Details, FieldsOfLaterReleasesArePassedOverAndTheLastOfAKeyCounts) {
  const std::vector<uint8_t> payload{8, 1, 100, 0xFF, 0x01, 0x81, 0x01, 2, 8, 8, 8, 5};
  Details details;
  details.decode(payload);
  EXPECT_EQ(details, Details{.weight = 5});
}

TEST(Details, ADamagedPayloadIsAnError) {
  for (const std::vector<uint8_t>& payload :
       {std::vector<uint8_t>{2}, {7, 5, 'a'}, {3, 1, 1}, {1, 2, 0, 0}, {9, 1, 0}}) {
    EXPECT_THROW(Details().decode(payload), FormatError) << to_hex(payload);
  }
}

std::string meaning(uint64_t word) {
  const DataSource source = DataSource::unpack(word);
  EXPECT_EQ(source.pack(), word);
  return fmt::format("{}, {}, snoop {}, TLB {}{}", name_of(source.access()), name_of(source.level()),
                     name_of(source.snoop()), name_of(source.tlb()), source.locked() ? ", locked" : "");
}

TEST(DataSource, MeansWhatPerfSays) {
  EXPECT_EQ(meaning(0x10268100142), "load, L1, snoop none, TLB L1 or L2 hit");
  EXPECT_EQ(meaning(0x1066A800842), "load, L3, snoop modified, TLB L1 or L2 hit, locked");
  EXPECT_EQ(meaning(0x11A50201042), "load, RAM, snoop hit, TLB L2 miss");
  EXPECT_EQ(meaning(0x13668800042), "load, remote cache, snoop modified, TLB L1 or L2 hit");
  EXPECT_EQ(meaning(0x21868100242), "load, fill buffer, snoop none, TLB L1 or L2 hit");
  EXPECT_EQ(meaning(0x10268100144), "store, L1, snoop none, TLB L1 or L2 hit");
  EXPECT_EQ(meaning(0x1E05080144), "store, L1, snoop unknown, TLB unknown");
  EXPECT_EQ(meaning(0x1E05080184), "store, L1 miss, snoop unknown, TLB unknown");
  EXPECT_EQ(meaning(0x48080144), "store, L1, snoop unknown, TLB L2 hit");
  EXPECT_EQ(meaning(0x1E05080021), "unknown, unknown, snoop unknown, TLB unknown");
  EXPECT_EQ(meaning(0x05080021), "unknown, unknown, snoop unknown, TLB unknown");
  EXPECT_EQ(DataSource().pack(), 0x1E05080021U);
}

}  // namespace
}  // namespace stipple
