// The meaning of the registers' bits.
#include "pmu/decode/ibs.h"

#include <array>

#include "base/text.h"
#include "pmu/decode/bits.h"

namespace stipple {
namespace {

// Bits of the capability word.
enum Capability : uint8_t {
  kValid = 0,
  kBranchTarget = 5,
  kInvalidAddress = 7,
  kFusedBranch = 8,
  kExtendedFetch = 9,
  kData4 = 10,
  kZen4 = 11,
  kLatencyFilter = 12,
  kStreamingAndSocket = 16,
  kPageSizeField = 19,
};

constexpr uint32_t kFirstZenFamily = 0x17;
constexpr uint32_t k4KiB = 4 << 10;
constexpr uint32_t k2MiB = 2 << 20;
constexpr uint32_t k1GiB = 1 << 30;

bool has(const IbsRegisters& registers, Capability capability) { return bit(registers.capabilities, capability); }

// Errata 1197, 1238, 1293 and 1347.
bool is_first_zen3(const IbsRegisters& registers) { return registers.family == 0x19 && registers.model <= 0xF; }

bool reports_line_state(const IbsRegisters& registers) {
  const bool later_zen3 = registers.family == 0x19 && registers.model >= 0x20 && registers.model <= 0x5F;
  return !is_first_zen3(registers) && !later_zen3;
}

// A source that gives neither the family nor the capabilities is OProfile's, which dates from before Zen.
bool is_before_zen(const IbsRegisters& registers) {
  return registers.family != 0 ? registers.family < kFirstZenFamily : registers.capabilities == 0;
}

// Linux writes 0 for a user who may not see physical addresses, and may leave the valid bit set.
std::optional<uint64_t> physical_address(const IbsRegisters& registers, bool valid) {
  return only_if(valid && registers.physical_address != 0, registers.physical_address);
}

std::optional<uint32_t> page_size_field(uint32_t field) {
  constexpr std::array<uint32_t, 4> kSizes{k4KiB, k2MiB, k1GiB, 0};
  return only_if(field < 3, kSizes[field]);
}

std::optional<uint32_t> fetch_page_size(const IbsRegisters& registers, uint32_t field) {
  constexpr std::array<uint32_t, 4> kFirstZen3Sizes{k4KiB, 16 << 10, k2MiB, k1GiB};
  return is_first_zen3(registers) ? kFirstZen3Sizes[field] : page_size_field(field);
}

IbsOpControl decode_control(const IbsRegisters& registers, uint64_t control) {
  return {.period = bits(control, 0, 15) << 4 | bits(control, 20, 26) << 20,
          .count = bits(control, 32, 58),
          .counts_ops = bit(control, 19),
          .l3_miss_only = only_if(has(registers, kZen4), bit(control, 16)),
          .latency_threshold =
              only_if(has(registers, kLatencyFilter) && bit(control, 63), (bits(control, 59, 62) + 1) * 128)};
}

void decode_translation(const IbsRegisters& registers, uint64_t data3, IbsAccess& access) {
  const bool size_field = has(registers, kPageSizeField);
  if (!bit(data3, size_field ? 18 : 17)) return;
  access.l1_tlb_miss = bit(data3, 2);
  access.l2_tlb_miss = bit(data3, 2) && bit(data3, 3);
  if (size_field) {
    access.page_size = page_size_field(bits(data3, 4, 5));
  } else if (!bit(data3, 2)) {
    access.page_size = bit(data3, 4) ? k2MiB : bit(data3, 5) ? k1GiB : k4KiB;
  } else if (!bit(data3, 3) && !(bit(data3, 6) && bit(data3, 19))) {
    access.page_size = bit(data3, 6) ? k2MiB : bit(data3, 19) ? k1GiB : k4KiB;
  }
}

IbsSource source_of(const IbsRegisters& registers, uint32_t number) {
  using enum IbsSource;
  constexpr std::array kOld{kReserved, kReserved, kNodeCache, kDram, kRemoteCache, kReserved, kReserved, kIo};
  constexpr std::array kNew{kReserved, kOwnComplex, kNearComplex, kDram,     kReserved, kRemoteCache,   kSlowDimm,
                            kIo,       kExtension,  kReserved,    kReserved, kReserved, kOtherProcessor};
  if (has(registers, kZen4)) return number < kNew.size() ? kNew[number] : kReserved;
  if (!is_before_zen(registers)) return kOld[number];
  return number == 1 ? kOwnComplex : number == 4 ? kReserved : kOld[number];
}

// IbsOpData2 holds junk unless a load went beyond L2.
void decode_source(const IbsRegisters& registers, uint64_t data2, IbsAccess& access) {
  const bool zen4 = has(registers, kZen4);
  const uint32_t number = bits(data2, 0, 2) | (zen4 ? bits(data2, 6, 7) << 3 : 0);
  if (number == 0 || !access.load || !access.l1_miss || access.l2_miss == false) return;
  access.source = source_of(registers, number);
  access.remote_node = bit(data2, 4);
  access.remote_socket = only_if(has(registers, kStreamingAndSocket), bit(data2, 9));
  const bool from_cache = number == 2 || (zen4 && (number == 1 || number == 5));
  access.modified = only_if(from_cache && reports_line_state(registers), !bit(data2, 5));
}

IbsAccess decode_access(const IbsRegisters& registers) {
  uint64_t data2 = registers.data2;
  uint64_t data3 = registers.data3;
  // These two families have one node, and the second lacks several more features.
  if (registers.family == 0x12 || registers.family == 0x14) data2 &= ~uint64_t{0x30};
  if (registers.family == 0x14) data3 &= ~uint64_t{1 << 5 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 19};
  const bool old = is_before_zen(registers);
  const bool spoiled = is_first_zen3(registers) && (bit(data3, 21) || bit(data3, 16));
  const uint32_t width = bits(data3, 22, 25);

  IbsAccess access{.load = bit(data3, 0),
                   .store = bit(data3, 1),
                   .prefetch = bit(data3, 21),
                   .locked = bit(data3, 15),
                   .misaligned = bit(data3, 8),
                   .write_combining = bit(data3, 13),
                   .uncacheable = bit(data3, 14),
                   .width = only_if(width != 0, (uint32_t{1} << width) / 2),
                   .address = only_if(bit(data3, 17), registers.data_address),
                   .physical_address = physical_address(registers, bit(data3, 18)),
                   .tlb_refill_latency = bits(data3, 48, 63),
                   .l1_miss = bit(data3, 7),
                   .joined_miss = bit(data3, 16),
                   // Not every older processor has the bit, so there it only counts when it is set.
                   .l2_miss = only_if(!spoiled && (!old || bit(data3, 20)), bit(data3, 20)),
                   .miss_latency = only_if(bit(data3, 0) && bit(data3, 7), bits(data3, 32, 47)),
                   .open_requests = only_if(!spoiled, bits(data3, 26, 31)),
                   .streaming_store = only_if(has(registers, kStreamingAndSocket), bit(data2, 8)),
                   .load_bank_conflict = only_if(old, bit(data3, 9)),
                   .store_bank_conflict = only_if(old, bit(data3, 10)),
                   .forwarded = only_if(old, bit(data3, 11)),
                   .forwarding_cancelled = only_if(old, bit(data3, 12))};
  decode_translation(registers, data3, access);
  if (!spoiled) decode_source(registers, data2, access);
  return access;
}

// Returns whether they are those of a completed sample.
bool read_registers(ByteReader& reader, IbsRegisters& registers) {
  const bool op = registers.kind == IbsRegisters::Kind::kOp;
  const uint64_t control = reader.u64();
  registers.control = control;
  registers.instruction = reader.u64();
  if (op) {
    registers.data = reader.u64();
    registers.data2 = reader.u64();
    registers.data3 = reader.u64();
    registers.data_address = reader.u64();
  }
  registers.physical_address = reader.u64();
  if (op && has(registers, kBranchTarget)) registers.branch_target = reader.u64();
  if (!reader.empty()) registers.extra = reader.u64();
  const unsigned enabled = op ? 17 : 48;  // The next bit says that the sample is valid.
  return bit(control, enabled) && bit(control, enabled + 1);
}

}  // namespace

std::optional<AmdProcessor> AmdProcessor::from_cpuid(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() < 3 || (parts[0] != "AuthenticAMD" && parts[0] != "HygonGenuine")) return std::nullopt;
  return AmdProcessor{parse_number<uint32_t>(parts[1]).value_or(0), parse_number<uint32_t>(parts[2]).value_or(0)};
}

size_t ibs_payload_size(IbsRegisters::Kind kind, uint32_t capabilities) {
  if (kind == IbsRegisters::Kind::kFetch) return 4 + 8 * (3 + bit(capabilities, kExtendedFetch));
  return 4 + 8 * (7 + bit(capabilities, kBranchTarget) + bit(capabilities, kData4));
}

std::optional<IbsRegisters> read_ibs_payload(Bytes raw, AmdProcessor processor) {
  using enum IbsRegisters::Kind;
  // The result is filled where it lies. Copying a structure that has only just been written stalls the processor.
  std::optional<IbsRegisters> result(std::in_place);
  ByteReader reader(raw);
  result->capabilities = raw.size() < sizeof(uint32_t) ? 0 : reader.u32();
  result->family = processor.family;
  result->model = processor.model;
  result->kind = raw.size() == ibs_payload_size(kFetch, result->capabilities) ? kFetch : kOp;
  const bool fits = has(*result, kValid) && raw.size() == ibs_payload_size(result->kind, result->capabilities);
  if (!fits || !read_registers(reader, *result)) result.reset();
  return result;
}

IbsFetch decode_ibs_fetch(const IbsRegisters& registers) {
  const uint64_t control = registers.control.value_or(0);
  const bool zen4 = has(registers, kZen4);
  return {.period = bits(control, 0, 15) << 4,
          .count = bits(control, 16, 31) << 4,
          .randomised = bit(control, 57),
          .l3_miss_only = only_if(zen4, bit(control, 59)),
          .address = only_if(registers.instruction != 0 || !is_first_zen3(registers), registers.instruction),
          .completed = bit(control, 50),
          .latency = bits(control, 32, 47),
          .translated = bit(control, 52),
          .physical_address = physical_address(registers, bit(control, 52)),
          .page_size = bit(control, 52) ? fetch_page_size(registers, bits(control, 53, 54)) : std::nullopt,
          .l1_tlb_miss = bit(control, 55),
          .l2_tlb_miss = bit(control, 56),
          .tlb_refill_latency = only_if(registers.extra.has_value(), bits(registers.extra.value_or(0), 0, 15)),
          .op_cache_miss = only_if(zen4, bit(control, 60)),
          .l1_miss = only_if(!is_first_zen3(registers), bit(control, 51)),
          .l2_miss = only_if(bit(control, 50) && (!is_before_zen(registers) || bit(control, 58)), bit(control, 58)),
          .l3_miss = only_if(zen4, bit(control, 61))};
}

IbsOp decode_ibs_op(const IbsRegisters& registers) {
  const uint64_t data = registers.data;
  const bool marks_invalid = registers.capabilities != 0 ? has(registers, kInvalidAddress) : registers.family != 0x10;
  IbsOp op{.address = only_if(!marks_invalid || !bit(data, 38), registers.instruction),
           .tag_to_retire = bits(data, 16, 31),
           .completion_to_retire = bits(data, 0, 15),
           .microcoded = bit(data, 40),
           .fused = only_if(has(registers, kFusedBranch), bit(data, 39)),
           .resync = only_if(is_before_zen(registers), bit(data, 32)),
           .load_resync = only_if(registers.extra.has_value(), bit(registers.extra.value_or(0), 0))};
  if (registers.control) op.control = decode_control(registers, *registers.control);
  if (bit(data, 37)) {
    const uint64_t target = registers.branch_target.value_or(0);
    op.branch = {bit(data, 35), bit(data, 36), bit(data, 34), only_if(target != 0, target)};
  }
  if (bits(registers.data3, 0, 1) != 0) op.access = decode_access(registers);
  return op;
}

std::string_view name_of(IbsSource source) {
  constexpr std::array<std::string_view, 10> kNames{"own core complex",
                                                    "cache in this node",
                                                    "core complex in this node",
                                                    "cache in another node",
                                                    "DRAM",
                                                    "long-latency DIMM",
                                                    "extension memory",
                                                    "another kind of processor",
                                                    "I/O",
                                                    "reserved"};
  return kNames[static_cast<size_t>(source)];
}

}  // namespace stipple
