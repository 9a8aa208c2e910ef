#include "pmu/decode/pebs.h"

#include <gtest/gtest.h>

#include <numeric>

#include "base/error.h"
#include "words.h"

namespace stipple {
namespace {

using enum PebsKind;
using enum PebsCore;

constexpr uint64_t kNothingKnown = 0x1E05080021;
constexpr uint64_t kConflictAfter900 = uint64_t{0x2A} << 32 | 900;

uint64_t source(PebsCore core, PebsKind kind, uint64_t word) { return pebs_data_source(word, {0, kind, core}).pack(); }

TEST(PebsSource, WorkedExamples) {
  EXPECT_EQ(source(kGoldenCove, kLoadLatency, 0x01), 0x10268100142U);
  EXPECT_EQ(source(kSandyBridge, kLoadLatency, 0x27), 0x1066A800842U);
  EXPECT_EQ(source(kSandyBridge, kLoadLatency, 0x1A), 0x11A50201042U);
  EXPECT_EQ(source(kSkylake, kLoadLatency, 0x0D), 0x13668800042U);
  EXPECT_EQ(source(kGoldenCove, kLoadLatency, 0x42), 0x21868100242U);
  EXPECT_EQ(source(kGoldenCove, kStoreLatency, 0x01), 0x10268100144U);
  EXPECT_EQ(source(kGoldenCove, kStoreLatency, 0xC1), 0x10268100144U) << "stores are never blocked";
  EXPECT_EQ(source(kSkylake, kDataStore, 0x01), 0x1E05080144U);
  EXPECT_EQ(source(kSkylake, kDataStore, 0x00), 0x1E05080184U);
  EXPECT_EQ(source(kSandyBridge, kPreciseStore, 0x01), 0x48080144U);
  EXPECT_EQ(source(kSandyBridge, kPreciseStore, 0x30), 0x52080184U);
  EXPECT_EQ(source(kSkylake, kDataLoad, 0x01), 0x1E05080022U);
  EXPECT_EQ(source(kSkylake, kPlain, 0x01), kNothingKnown);
}

// The level and snoop result of each index from `first` to `last`.
std::string rows(PebsCore core, uint64_t first, uint64_t last, bool server = false) {
  std::string text;
  for (uint64_t index = first; index <= last; ++index) {
    const DataSource row = pebs_data_source(index, {0, kLoadLatency, core, server});
    text += fmt::format("{}{}/{}", text.empty() ? "" : ", ", name_of(row.level()), name_of(row.snoop()));
  }
  return text;
}

TEST(PebsSource, EachCoreHasItsTable) {
  EXPECT_EQ(rows(kSandyBridge, 0, 15),
            "L3 miss/unknown, L1/none, fill buffer/none, L2/none, L3/none, L3/miss, L3/hit, L3/modified, "
            "remote cache/hit, remote cache/modified, RAM/hit, remote RAM/hit, RAM/miss, remote RAM/miss, I/O/none, "
            "uncached/none");
  EXPECT_EQ(rows(kWestmere, 5, 7), "L3/hit, L3/modified, L3/modified");
  EXPECT_EQ(rows(kSkylake, 8, 13),
            "L4/hit, remote cache/hit, RAM/hit, remote RAM/none, remote cache/forwarded, remote cache/modified");
  EXPECT_EQ(rows(kGoldenCove, 8, 9, true), "persistent memory/hit, remote persistent memory/hit");
  EXPECT_EQ(rows(kGracemont, 5, 8), "L3/hit, L3/modified, L3/modified, L3/forwarded");
  EXPECT_EQ(rows(kCrestmont, 7, 13),
            "L3/forwarded, L3/modified, remote cache/modified, RAM/none, remote RAM/none, remote RAM/forwarded, "
            "remote RAM/modified");
  EXPECT_EQ(
      rows(kLionCove, 1, 8),
      "L1/none, L1/none, fill buffer/none, unknown/unknown, L2/none, L2 miss buffer/none, unknown/unknown, L3/none");
  EXPECT_EQ(rows(kLionCove, 0xC, 0x12),
            "L3/forwarded, L3/modified, unknown/unknown, L3 miss/modified, memory-side cache/none, RAM/none, "
            "unknown/unknown");
}

TEST(PebsSource, EachCoreHasItsFlags) {
  struct Bits {
    PebsCore core;
    unsigned tlb_miss, locked, data, address;
  };
  constexpr unsigned kNone = 99;
  for (const Bits& expected :
       {Bits{kNehalem, kNone, kNone, kNone, kNone}, Bits{kWestmere, 4, 5, kNone, kNone},
        Bits{kSkylake, 4, 5, kNone, kNone}, Bits{kGoldenCove, 4, 5, 6, 7}, Bits{kGracemont, 5, 4, 6, kNone},
        Bits{kCrestmont, 6, 5, 7, kNone}, Bits{kLionCove, 10, 11, 12, 13}}) {
    for (unsigned number = 4; number < 16; ++number) {
      SCOPED_TRACE(fmt::format("core {}, bit {}", static_cast<int>(expected.core), number));
      const DataSource row = pebs_data_source(1U << number | 1, {0, kLoadLatency, expected.core});
      EXPECT_EQ(row.tlb() == TlbResult::kMiss, number == expected.tlb_miss);
      EXPECT_EQ(row.locked(), number == expected.locked);
      EXPECT_EQ(row.blocked == DataSource::kBlockedByData, number == expected.data);
      EXPECT_EQ(row.blocked == DataSource::kBlockedByAddress, number == expected.address);
    }
  }
  EXPECT_EQ(source(kNehalem, kLoadLatency, 0x31), 0x205100142U);
}

PebsRecord read_all(const ByteWriter& bytes, const PebsSetup& setup) {
  // Whatever an earlier record left must go.
  PebsRecord record{.counters = 1, .timestamp = 1, .details = {.exact_ip = true, .weight = 1}};
  ByteReader reader(bytes.view());
  record.read(reader, setup);
  EXPECT_TRUE(reader.empty());
  return record;
}

PebsRecord fixed(unsigned format, PebsKind kind, uint64_t ax = 0) {
  std::vector<uint64_t> words{0x246, 0x401005, ax};
  words.resize(18, 7);
  words.insert(words.end(), {8, 0x5000, 0x27, 130, 0x401000, kConflictAfter900, 12345});
  words.resize(std::array{144, 176, 192, 200}[format] / 8);
  return read_all(test::little_endian(words), {format, kind, kSandyBridge});
}

TEST(PebsRecord, AFieldThatAFormatLacksIsAbsent) {
  const PebsRecord core2 = fixed(0, kLoadLatency);
  EXPECT_EQ(core2.ip, 0x401005U);
  EXPECT_EQ(core2.details, Details());
  EXPECT_FALSE(core2.counters || core2.timestamp);
  EXPECT_EQ(fixed(1, kLoadLatency).details,
            (Details{.data_address = 0x5000, .weight = 130, .data_source = 0x1066A800842}));
  EXPECT_EQ(fixed(1, kPreciseStore).details.weight, std::nullopt);
  EXPECT_EQ(fixed(1, kPlain).ip, 0x401005U);
  EXPECT_EQ(fixed(1, kPlain).counters, 8U);
  EXPECT_EQ(fixed(2, kPlain).ip, 0x401000U);
  EXPECT_EQ(fixed(2, kPlain).timestamp, std::nullopt);
  EXPECT_EQ(fixed(3, kPlain).timestamp, 12345U);
}

TEST(PebsRecord, LoadLatencyWinsOverTheTransactionsLength) {
  EXPECT_EQ(fixed(2, kLoadLatency).details.weight, 130U);
  EXPECT_EQ(
      fixed(2, kPlain).details,
      (Details{
          .exact_ip = true, .data_address = 0x5000, .weight = 900, .data_source = kNothingKnown, .transaction = 0x2A}));
  EXPECT_EQ(fixed(2, kPlain, 0xFE000001).details.transaction, 0xFE0000002AU);
  EXPECT_EQ(fixed(2, kPlain, 0xFE000000).details.transaction, 0x2AU);
}

ByteWriter adaptive(uint64_t header, std::vector<uint64_t> groups) {
  groups.insert(groups.begin(), {header | (32 + 8 * groups.size()) << 48, 0x401000, 2, 12345});
  return test::little_endian(groups);
}

TEST(PebsRecord, AdaptiveRecordsHoldTheGroupsThatTheySelect) {
  const PebsRecord basic = read_all(adaptive(uint64_t{17} << 32, {}), {5, kLoadLatency, kGoldenCove});
  EXPECT_EQ(basic.details, (Details{.exact_ip = true, .retire_latency = 17}));
  EXPECT_TRUE(basic.ip == 0x401000 && basic.counters == 2U && basic.timestamp == 12345U && !basic.registers);

  std::vector<uint64_t> groups{0x5000, 1, uint64_t{70} << 32 | 95, kConflictAfter900};
  groups.resize(4 + 18 + 32);
  std::iota(groups.begin() + 4, groups.begin() + 22, 0);
  groups[6] = 0x11000001;
  groups.insert(groups.end(), {0x10, 0x20, uint64_t{1} << 63 | 5, 0x30, 0x40, uint64_t{3} << 61, 0, 0, 0});
  const ByteWriter bytes = adaptive(2 << 24 | 0xF, groups);
  const PebsRecord whole = read_all(bytes, {4, kLoadLatency, kGoldenCove});
  EXPECT_EQ(whole.details, (Details{.exact_ip = true,
                                    .data_address = 0x5000,
                                    .weight = 70,
                                    .instruction_latency = 95,
                                    .data_source = 0x10268100142,
                                    .transaction = 0x110000002A,
                                    .branches = {{0x10, 0x20, 0x51}, {0x30, 0x40, 0xE}}}));
  EXPECT_EQ(whole.registers,
            (std::array<uint64_t, 18>{0, 1, 0x11000001, 5, 3, 4, 8, 9, 7, 6, 10, 11, 12, 13, 14, 15, 16, 17}));
  EXPECT_EQ(whole.vector_registers.size(), 256U);
}

TEST(PebsRecord, IceLakeHasOneLatencyAndWithoutOneTheTransactionCounts) {
  const Details load = read_all(adaptive(1, {0, 1, 95, kConflictAfter900}), {4, kLoadLatency, kSkylake}).details;
  EXPECT_EQ(load.weight, 95U);
  EXPECT_EQ(load.instruction_latency, std::nullopt);
  EXPECT_EQ(read_all(adaptive(1, {0, 0, 0, kConflictAfter900}), {4, kPlain, kSkylake}).details.weight, 900U);
  EXPECT_EQ(read_all(adaptive(0x10, {1, 2, 3}), {6, kPlain, kLionCove}).ip, 0x401000U) << "counters are passed over";
}

TEST(PebsRecord, WrongSizesAreErrors) {
  EXPECT_THROW(read_all(adaptive(1, {}), {4}), FormatError);
  EXPECT_THROW(read_all(adaptive(0, {1}), {4}), FormatError);
  EXPECT_THROW(read_all(test::little_endian({0, 0, 0, 0}), {4}), FormatError);
  EXPECT_THROW(read_all(test::little_endian(std::vector<uint64_t>(23)), {2}), FormatError);
  EXPECT_THROW(read_all(adaptive(0, {}), {7}), FormatError);
}

}  // namespace
}  // namespace stipple
