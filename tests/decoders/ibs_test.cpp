// F1, F2 and V1 to V3 are real samples that perf's authors published, with the values that perf printed for them.
#include "pmu/decode/ibs.h"

#include <gtest/gtest.h>

#include "words.h"

namespace stipple {
namespace {

using test::with_bits;
using enum IbsRegisters::Kind;

constexpr uint32_t kZen2 = 0x3FF;
constexpr uint32_t kZen4 = 0xBFF;
constexpr uint32_t kZen5 = 0x81BFF;
constexpr uint64_t kOpSampled = with_bits({17, 18});
constexpr uint64_t kFetchSampled = with_bits({48, 49});
constexpr uint64_t kLoadMissingL2 = with_bits({0, 7, 17, 20});

std::optional<IbsRegisters> read(uint32_t capabilities, const std::vector<uint64_t>& words,
                                 AmdProcessor processor = {}) {
  ByteWriter head;
  head.u32(capabilities);
  return read_ibs_payload(test::little_endian(words, head).view(), processor);
}

IbsRegisters op_with(uint32_t capabilities, uint64_t data2, uint64_t data3, AmdProcessor processor = {}) {
  return *read(capabilities, {kOpSampled, 0x401000, 0, data2, data3, 0x5000, 0x6000, 0}, processor);
}

Details details_of(const IbsRegisters& registers) {
  Details details;
  add_ibs_details(registers, details);
  return details;
}

DataSource source_of(const IbsRegisters& registers) { return DataSource::unpack(*details_of(registers).data_source); }

TEST(IbsFetch, F1) {
  const IbsFetch fetch = decode_ibs_fetch(*read(kZen2, {0x02170007FFFFFFFF, 0x56016B2EAD40, 0x115CEDFD40, 0}));
  EXPECT_EQ(fetch.period, 1048560U);
  EXPECT_EQ(fetch.count, 1048560U);
  EXPECT_EQ(fetch.latency, 7U);
  EXPECT_TRUE(fetch.completed && fetch.randomised && !fetch.l1_tlb_miss && !fetch.l2_tlb_miss);
  EXPECT_EQ(fetch.address, 0x56016B2EAD40U);
  EXPECT_EQ(fetch.physical_address, 0x115CEDFD40U);
  EXPECT_EQ(fetch.page_size, 4096U);
  EXPECT_EQ(fetch.tlb_refill_latency, 0U);
  EXPECT_EQ(fetch.l1_miss, false);
  EXPECT_EQ(fetch.l2_miss, false);
  EXPECT_FALSE(fetch.l3_miss || fetch.op_cache_miss || fetch.l3_miss_only) << "absent before Zen 4";
}

TEST(IbsFetch, F2) {
  const IbsFetch fetch = decode_ibs_fetch(*read(kZen4, {0x3C1F00C700080008, 1, 2, 0}));
  EXPECT_EQ(fetch.period, 128U);
  EXPECT_EQ(fetch.count, 128U);
  EXPECT_EQ(fetch.latency, 199U);
  EXPECT_EQ(fetch.page_size, 4096U);
  EXPECT_TRUE(fetch.completed && !fetch.randomised);
  for (const auto flag : {fetch.l1_miss, fetch.l2_miss, fetch.l3_miss, fetch.op_cache_miss, fetch.l3_miss_only}) {
    EXPECT_EQ(flag, true);
  }
}

TEST(IbsOp, V1) {
  const IbsRegisters registers =
      *read(kZen2, {0x0000009E009E8968, 0x56016B2EA73D, 0xB0002, 2, 0xC60002, 0x7F133C319CE0, 0x270485CE0, 0});
  const IbsOp op = decode_ibs_op(registers);
  EXPECT_EQ(op.control->period, 10000000U);
  EXPECT_EQ(op.control->count, 158U);
  EXPECT_TRUE(op.control->counts_ops);
  EXPECT_EQ(op.address, 0x56016B2EA73DU);
  EXPECT_EQ(op.completion_to_retire, 2U);
  EXPECT_EQ(op.tag_to_retire, 11U);
  EXPECT_EQ(op.access->width, 4U);
  EXPECT_FALSE(op.branch || op.access->source || op.access->modified) << "IbsOpData2 is junk after an L1 hit";
  EXPECT_EQ(details_of(registers), (Details{.exact_ip = true,
                                            .data_address = 0x7F133C319CE0,
                                            .physical_address = 0x270485CE0,
                                            .data_page_size = 4096,
                                            .data_source = 0x229080144,
                                            .ibs = registers}));
}

TEST(IbsOp, V2) {
  const IbsRegisters registers = *read(kZen4, {0x000002C30006186A, 0xFFFFFFFF8204AEA7, 0x0000010002550001, 0x13,
                                               0x31960092, 0xFF110008A5398920, 0x8A5398920, 0});
  const IbsOp op = decode_ibs_op(registers);
  EXPECT_EQ(op.control->period, 100000U);
  EXPECT_EQ(op.control->count, 707U);
  EXPECT_FALSE(op.control->counts_ops);
  EXPECT_EQ(op.completion_to_retire, 1U);
  EXPECT_EQ(op.tag_to_retire, 597U);
  EXPECT_TRUE(op.microcoded && op.access->store && op.access->l1_miss);
  EXPECT_EQ(op.access->l2_miss, true);
  EXPECT_EQ(op.access->width, 32U);
  EXPECT_EQ(op.access->open_requests, 12U);
  EXPECT_EQ(details_of(registers), (Details{.exact_ip = true,
                                            .data_address = 0xFF110008A5398920,
                                            .physical_address = 0x8A5398920,
                                            .data_page_size = 2 << 20,
                                            .data_source = 0x1E29080024,
                                            .ibs = registers}));
}

TEST(IbsOp, V3) {
  const IbsRegisters registers = *read(kZen4, {0x0000004500070008, 1, 0x710002, 2, 0x000000681D1700A1, 2, 3, 0});
  const IbsOp op = decode_ibs_op(registers);
  EXPECT_EQ(op.control->period, 128U);
  EXPECT_EQ(op.control->count, 69U);
  EXPECT_EQ(op.control->l3_miss_only, true);
  EXPECT_EQ(op.access->source, IbsSource::kNearComplex);
  EXPECT_EQ(op.access->modified, true);
  EXPECT_EQ(op.access->width, 8U);
  EXPECT_EQ(op.access->open_requests, 7U);
  EXPECT_TRUE(op.access->load && op.access->joined_miss);
  const Details details = details_of(registers);
  EXPECT_EQ(details.data_source, 0x83629808042U);
  EXPECT_EQ(details.data_page_size, 1U << 30);
  EXPECT_EQ(*details.instruction_latency << 32 | *details.weight, 0x0000007100000068U);
}

TEST(IbsPayload, ItsLengthFollowsTheCapabilities) {
  EXPECT_EQ(read(0x1F, {kFetchSampled, 1, 2})->kind, kFetch);
  EXPECT_EQ(read(0x1F, {kOpSampled, 1, 2, 3, 4, 5, 6})->branch_target, std::nullopt);
  const IbsRegisters longest = *read(0x7FF, {kOpSampled, 1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(longest.branch_target, 7U);
  EXPECT_EQ(longest.extra, 8U);
  const IbsRegisters no_target = *read(0x41F, {kOpSampled, 1, 2, 3, 4, 5, 6, 8});
  EXPECT_EQ(no_target.branch_target, std::nullopt);
  EXPECT_EQ(no_target.extra, 8U);
  for (const uint32_t capabilities : {kZen2, kZen4, kZen5}) {
    EXPECT_EQ(ibs_payload_size(kOp, capabilities), 68U);
    EXPECT_EQ(ibs_payload_size(kFetch, capabilities), 36U);
  }
}

TEST(IbsPayload, OtherBytesAreNoSample) {
  EXPECT_FALSE(read_ibs_payload({}, {}));
  EXPECT_FALSE(read(0, {}));
  EXPECT_FALSE(read(kZen2, {kOpSampled, 1, 2, 3, 4, 5, 6}));
  EXPECT_FALSE(read(kZen2, {with_bits({17}), 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_FALSE(read(kZen2, {with_bits({49}), 1, 2, 3}));
}

TEST(IbsOp, EachSourceHasItsLevel) {
  const auto level = [](uint32_t capabilities, uint64_t data2, uint64_t data3 = kLoadMissingL2) {
    return name_of(source_of(op_with(capabilities, data2, data3)).level());
  };
  EXPECT_EQ(level(kZen2, 3, with_bits({0, 14})), "uncached");
  EXPECT_EQ(level(kZen2, 3, with_bits({0})), "L1");
  EXPECT_EQ(level(kZen2, 3, with_bits({0, 7})), "L2");
  EXPECT_EQ(level(kZen2, 0, kLoadMissingL2 | with_bits({16})), "fill buffer");
  EXPECT_EQ(level(kZen2, 1), "unknown");
  EXPECT_EQ(level(kZen2, 2), "local cache");
  EXPECT_EQ(level(kZen2, 3), "RAM");
  EXPECT_EQ(level(kZen2, 0x13), "remote RAM");
  EXPECT_EQ(level(kZen2, 4), "remote cache");
  EXPECT_EQ(level(kZen2, 7, kLoadMissingL2 | with_bits({14})), "I/O");
  EXPECT_EQ(level(kZen2, 0x43), "RAM") << "bits 6 and 7 are not part of the source yet";
  EXPECT_EQ(level(kZen4, 1), "L3");
  EXPECT_EQ(level(kZen4, 4), "unknown");
  EXPECT_EQ(level(kZen4, 5), "remote cache");
  EXPECT_EQ(level(kZen4, 6), "persistent memory");
  EXPECT_EQ(level(kZen4, 0x40), "CXL");
  EXPECT_EQ(level(kZen4, 0x50), "remote CXL");
  EXPECT_EQ(level(kZen4, 0x44), "unknown");
}

TEST(IbsOp, TlbLockAndPageSize) {
  const auto tlb = [](uint64_t data3) { return source_of(op_with(kZen2, 0, data3)).tlb(); };
  EXPECT_EQ(tlb(with_bits({0, 2})), TlbResult::kUnknown);
  EXPECT_EQ(tlb(with_bits({0, 17, 2})), TlbResult::kL2Hit);
  EXPECT_EQ(tlb(with_bits({0, 17, 2, 3})), TlbResult::kMiss);
  EXPECT_TRUE(source_of(op_with(kZen2, 0, with_bits({1, 15}))).locked());
  const auto size = [](uint32_t capabilities, uint64_t data3) {
    return details_of(op_with(capabilities, 0, data3)).data_page_size;
  };
  EXPECT_EQ(size(kZen4, with_bits({0, 17, 18, 2, 6})), 2U << 20);
  EXPECT_EQ(size(kZen5, with_bits({0, 17, 18, 2, 6})), 4096U);
  EXPECT_EQ(size(kZen5, with_bits({0, 17, 18, 2, 5})), 1U << 30);
  EXPECT_EQ(size(kZen5, with_bits({0, 17, 18, 4, 5})), std::nullopt);
  EXPECT_EQ(size(kZen5, with_bits({0, 17, 4})), std::nullopt);
}

TEST(IbsOp, ValidBitsVoidTheirFields) {
  IbsRegisters registers{.capabilities = kZen2, .data = with_bits({38, 35, 36}), .data_address = 1, .branch_target = 2};
  EXPECT_EQ(details_of(registers), Details{.ibs = registers});
  EXPECT_FALSE(decode_ibs_op(registers).branch);
  registers.capabilities = 0x1F;
  EXPECT_TRUE(details_of(registers).exact_ip) << "this processor has no bit 38";
  registers.data |= with_bits({37});
  const IbsBranch branch = *decode_ibs_op(registers).branch;
  EXPECT_TRUE(branch.taken && branch.mispredicted && !branch.is_return && branch.target == 2U);
  registers.data3 = with_bits({0, 18});
  EXPECT_FALSE(details_of(registers).data_address || details_of(registers).physical_address);
}

TEST(IbsErrata, TheFirstZen3) {
  const AmdProcessor milan = *AmdProcessor::from_cpuid("AuthenticAMD,25,1,1");
  EXPECT_FALSE(AmdProcessor::from_cpuid("GenuineIntel,6,85,4"));
  EXPECT_FALSE(decode_ibs_fetch(*read(kZen2, {kFetchSampled, 0, 0, 0}, milan)).address);
  const IbsFetch fetch = decode_ibs_fetch(*read(kZen2, {kFetchSampled | with_bits({51, 52, 53}), 1, 0, 0}, milan));
  EXPECT_EQ(fetch.l1_miss, std::nullopt);
  EXPECT_EQ(fetch.page_size, 16U << 10);

  const uint64_t joined = with_bits({0, 7, 16, 26});
  const IbsAccess access = *decode_ibs_op(op_with(kZen2, 3, joined, milan)).access;
  EXPECT_FALSE(access.l2_miss || access.open_requests || access.source);
  EXPECT_EQ(source_of(op_with(kZen2, 3, joined, milan)).level(), Level::kFillBuffer);
  EXPECT_EQ(source_of(op_with(kZen2, 3, joined, {0x17, 0x31})).level(), Level::kL2);
}

TEST(IbsErrata, Zen3CannotTellAModifiedLine) {
  const auto snoop = [](uint32_t model) { return source_of(op_with(kZen2, 2, kLoadMissingL2, {0x19, model})).snoop(); };
  for (const uint32_t model : {0, 0xF, 0x20, 0x5F}) EXPECT_EQ(snoop(model), Snoop::kUnknown) << model;
  for (const uint32_t model : {0x10, 0x1F, 0x60}) EXPECT_EQ(snoop(model), Snoop::kModified) << model;
  EXPECT_EQ(source_of(op_with(kZen2, 0x22, kLoadMissingL2)).snoop(), Snoop::kUnknown) << "owned";
}

TEST(IbsOp, WhatTheKernelSaidIsKept) {
  Details details{.weight = 5, .data_source = 0x29080142};
  add_ibs_details(op_with(kZen4, 3, kLoadMissingL2 | uint64_t{9} << 32), details);
  EXPECT_EQ(details.weight, 5U);
  EXPECT_EQ(details.data_source, 0x29080142U);
  EXPECT_EQ(details.data_address, 0x5000U);
}

}  // namespace
}  // namespace stipple
