#include "pmu/decode/cpumf.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace stipple {
namespace {

constexpr uint64_t kFull = uint64_t{1} << 63;
constexpr uint64_t kBasicOnly = 32 << 16;
constexpr uint64_t kHostEntry = 0x000100004000FFFF;

class Block {
 public:
  explicit Block(uint64_t flags) { put(0xFC0, flags); }

  Block& put(size_t offset, uint64_t word) {
    for (size_t i = 0; i < 8; ++i) bytes_[offset + i] = static_cast<uint8_t>(word >> (56 - 8 * i));
    return *this;
  }
  Block& entries(std::initializer_list<uint64_t> words) {
    for (size_t i = 0; i < words.size(); ++i) put(32 * i, words.begin()[i]);
    return *this;
  }
  CpumfBlock decode(uint32_t machine_type = 0) const {
    CpumfBlock block{.entries = {{}}, .unknown_entries = 1, .limited = true};
    block.decode(bytes_, machine_type);
    return block;
  }

 private:
  std::vector<uint8_t> bytes_ = std::vector<uint8_t>(kCpumfBlockSize);
};

// The block of an idle z14 that perf's authors published.
TEST(Cpumf, ARealBlock) {
  Block bytes(0xA00000000020009F);
  bytes.put(0xFD1, 0xD4AB59A8450FA108).put(0xFF0, kFull).put(0xFF8, 0xD4AB4EC98CEB3832);
  for (size_t offset = 0; offset < 21 * 191; offset += 191) {
    bytes.put(offset, 0x000100364000FFFF).put(offset + 8, 0xC2F1BC).put(offset + 24, kFull);
    bytes.put(offset + 32, uint64_t{0x8005} << 48);
  }
  const CpumfBlock block = bytes.decode();
  EXPECT_TRUE(block.full && !block.alert && !block.limited);
  EXPECT_EQ(block.basic_size, 32);
  EXPECT_EQ(block.diagnostic_size, 159);
  EXPECT_EQ(block.overflow, 0U);
  EXPECT_EQ(block.clock, 0xD4AB59A8450FA108U);
  EXPECT_EQ(block.time(), 2917892678552U);
  ASSERT_EQ(block.entries.size(), 21U);
  const CpumfEntry& entry = block.entries[2];
  EXPECT_EQ(entry.offset, 0x17E);
  EXPECT_TRUE(entry.translation && entry.wait && !entry.user && !entry.invalid);
  EXPECT_FALSE(entry.is_sample() || entry.in_guest());
  EXPECT_EQ(entry.unique_instructions, 0);
  EXPECT_EQ(entry.address_space, 3);
  EXPECT_EQ(entry.configuration_level, 1);
  EXPECT_EQ(entry.address_space_number, 0xFFFF);
  EXPECT_EQ(entry.address, 0xC2F1BCU);
  EXPECT_EQ(entry.guest_parameter, 0U);
  EXPECT_EQ(entry.tid(), 0);
  EXPECT_EQ(entry.diagnostic->format, 0x8005);
  EXPECT_EQ(entry.diagnostic->data.size(), 155U);
}

TEST(Cpumf, BasicModeFitsItsEntriesAndCountsOverflows) {
  Block bytes(kFull | kBasicOnly);
  for (size_t i = 0; i < 126; ++i) bytes.put(32 * i, 0x000103284000FFFF).put(32 * i + 24, 0x8000000000001234);
  const CpumfBlock block = bytes.put(0xFC8, 17).put(0xFD0, 4096 + 5).put(0xFF0, kFull).put(0xFF8, 5).decode();
  ASSERT_EQ(block.entries.size(), 126U);
  const CpumfEntry& last = block.entries.back();
  EXPECT_TRUE(last.is_sample() && last.user && !last.diagnostic);
  EXPECT_EQ(last.unique_instructions, 3);
  EXPECT_EQ(last.tid(), 0x1234);
  EXPECT_EQ(block.overflow, 17U);
  EXPECT_EQ(block.time(), 1000U);
  EXPECT_EQ(bytes.put(0xFF0, 0).decode().time(), std::nullopt);
}

TEST(Cpumf, WhereABlockEnds) {
  const uint64_t other_format = uint64_t{2} << 48;
  EXPECT_EQ(Block(kFull | kBasicOnly).entries({kHostEntry, 0, kHostEntry}).decode().entries.size(), 1U);
  EXPECT_EQ(Block(kBasicOnly).entries({kHostEntry, other_format, kHostEntry}).decode().entries.size(), 1U);
  const CpumfBlock skipped = Block(kFull | kBasicOnly).entries({kHostEntry, other_format, kHostEntry}).decode();
  EXPECT_EQ(skipped.entries.size(), 2U);
  EXPECT_EQ(skipped.unknown_entries, 1U);
  const CpumfBlock limited = Block(kFull | kBasicOnly).entries({kHostEntry, kHostEntry | 1 << 28, kHostEntry}).decode();
  EXPECT_EQ(limited.entries.size(), 1U);
  EXPECT_TRUE(limited.limited);
}

TEST(Cpumf, InvalidEntriesAndGuests) {
  const uint64_t format = uint64_t{1} << 48;
  Block bytes(kBasicOnly);
  bytes.entries({kHostEntry | uint64_t{1} << 32, format | 0x8000FFFF, format | 0xFFFF, format | 0x12, format | 0xFFFF});
  const CpumfBlock block = bytes.put(16, 1).put(4 * 32 + 16, 1).decode();
  EXPECT_TRUE(block.entries[0].invalid && !block.entries[0].is_sample());
  std::string guests;
  for (const CpumfEntry& entry : block.entries) guests += entry.in_guest() ? "G" : "-";
  EXPECT_EQ(guests, "-G-GG");
}

TEST(Cpumf, OldMachinesLeaveTheSizesToTheirType) {
  EXPECT_EQ(cpumf_machine_type("IBM,2964,702,N96,3.5,002f"), 2964U);
  EXPECT_EQ(cpumf_machine_type("IBM"), 0U);
  for (const auto& [type, size] : {std::pair(2097U, 64), {2818U, 74}, {2827U, 85}, {2964U, 112}}) {
    EXPECT_EQ(Block(kFull).decode(type).diagnostic_size, size);
  }
  Block bytes(kFull);
  EXPECT_TRUE(bytes.put(0, kHostEntry).put(32, 0x8001000100000000).decode(2097).entries[0].diagnostic->invalid);
}

TEST(Cpumf, ImpossibleSizesAreErrors) {
  EXPECT_THROW(Block(kFull).decode(), FormatError);
  EXPECT_THROW(Block(kFull).decode(3906), FormatError);
  for (const uint64_t sizes : {0x00100000, 0x00200001, 0x0020FFFF}) EXPECT_THROW(Block(sizes).decode(), FormatError);
  EXPECT_THROW(CpumfBlock().decode(as_bytes("short"), 0), FormatError);
}

TEST(Cpumf, CounterSets) {
  std::vector<uint8_t> raw{0xFE, 0xEF, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0x07, 0xC5, 0x9F, 0xFE, 0xEF, 0, 2, 0, 0, 0, 0};
  const size_t sets_size = raw.size();
  for (const size_t trailer : {0, 64, 68}) {
    raw.resize(sets_size + trailer);
    ByteReader reader(raw);
    const CpumfCounterSet first = read_cpumf_counter_set(reader);
    EXPECT_EQ(first.number, 1);
    EXPECT_EQ(first.counters, std::vector<uint64_t>{0x7C59F});
    EXPECT_EQ(read_cpumf_counter_set(reader).number, 2);
    EXPECT_TRUE(reader.empty()) << trailer;
  }
  for (const Bytes damaged : {Bytes(raw).first(12), Bytes(raw).subspan(2), Bytes(raw).last(64)}) {
    ByteReader reader(damaged);
    EXPECT_THROW(read_cpumf_counter_set(reader), FormatError);
  }
}

}  // namespace
}  // namespace stipple
