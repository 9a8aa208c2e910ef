// The layouts of the records.
#include "pmu/decode/pebs.h"

#include "base/error.h"
#include "pmu/decode/bits.h"

namespace stipple {
namespace {

constexpr size_t kIp = 1;  // In PebsRecord::registers.
constexpr size_t kAx = 2;

// The groups that an adaptive record can hold behind its basic one.
enum Group : uint8_t { kMemory, kRegisters, kVectorRegisters, kBranches, kCounters };

// The four words that describe an access, in the order in which an adaptive record has them.
struct MemoryWords {
  uint64_t address = 0;
  uint64_t source = 0;
  uint64_t latency = 0;
  uint64_t transaction = 0;
};

uint64_t transaction_flags(uint64_t word, const PebsRecord& record) {
  const uint64_t flags = bits(word, 32, 39);
  const uint64_t ax = record.registers ? (*record.registers)[kAx] : 0;
  // An explicit abort of an RTM transaction leaves its code in ax.
  return bit(flags, 1) && bit(ax, 0) ? flags | uint64_t{bits(ax, 24, 31)} << 32 : flags;
}

void read_fixed(ByteReader& reader, const PebsSetup& setup, PebsRecord& record) {
  Details& details = record.details;
  for (uint64_t& value : record.registers.emplace()) value = reader.u64();
  record.ip = (*record.registers)[kIp];
  if (setup.format < 1) return;
  record.counters = reader.u64();
  details.data_address = reader.u64();
  details.data_source = pebs_data_source(reader.u64(), setup).pack();
  details.weight = only_if(setup.kind == PebsKind::kLoadLatency, reader.u64());
  if (setup.format < 2) return;
  record.ip = reader.u64();
  details.exact_ip = true;
  const uint64_t transaction = reader.u64();
  if (!details.weight) details.weight = bits(transaction, 0, 31);
  details.transaction = transaction_flags(transaction, record);
  if (setup.format >= 3) record.timestamp = reader.u64();
}

void add_memory_group(const MemoryWords& words, const PebsSetup& setup, PebsRecord& record) {
  Details& details = record.details;
  details.data_address = words.address;
  details.data_source = pebs_data_source(words.source, setup).pack();
  uint64_t latency = words.latency;
  if (setup.core >= PebsCore::kGoldenCove) {
    details.instruction_latency = bits(words.latency, 0, 15);
    latency = bits(words.latency, 32, 47);
  }
  details.weight = latency != 0 ? latency : bits(words.transaction, 0, 31);
  details.transaction = transaction_flags(words.transaction, record);
}

void read_branches(ByteReader entries, std::vector<Branch>& branches) {
  while (!entries.empty()) {
    Branch branch{.from = entries.u64(), .to = entries.u64()};
    const uint64_t info = entries.u64();
    if (branch.from == 0) return;  // The rest of the stack is unused.
    branch.flags = (bit(info, 63) ? Branch::kMispredicted : Branch::kPredicted) |
                   (bit(info, 62) ? Branch::kInTransaction : 0) | (bit(info, 61) ? Branch::kAbort : 0) |
                   bits(info, 0, 15) << 4;
    branches.push_back(branch);
  }
}

void read_adaptive(ByteReader& reader, const PebsSetup& setup, PebsRecord& record) {
  const uint64_t header = ByteReader(reader).u64();
  const size_t size = bits(header, 48, 63);
  const size_t branch_bytes = bit(header, kBranches) ? 24 * (bits(header, 24, 31) + 1) : 0;
  const size_t needed = 32 + 32 * bit(header, kMemory) + 144 * bit(header, kRegisters) +
                        256 * bit(header, kVectorRegisters) + branch_bytes;
  // Only the size says how long the group of counter values is.
  if (bit(header, kCounters) ? size < needed : size != needed) {
    throw FormatError("a record says that it has {} bytes, but its groups take {}", size, needed);
  }
  ByteReader body = reader.part(size);
  body.skip(8);
  record.ip = body.u64();
  record.counters = body.u64();
  record.timestamp = body.u64();
  record.details.exact_ip = true;
  // A core that does not time retirement leaves these bits clear.
  if (const uint32_t latency = bits(header, 32, 47); latency != 0) record.details.retire_latency = latency;

  MemoryWords memory;
  if (bit(header, kMemory)) memory = {body.u64(), body.u64(), body.u64(), body.u64()};
  if (bit(header, kRegisters)) {
    // Here they come as flags, ip, ax, cx, dx, bx, sp, bp, si, di and r8 to r15.
    constexpr std::array<uint8_t, 18> kPlaces{0, 1, 2, 4, 5, 3, 9, 8, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17};
    auto& registers = record.registers.emplace();
    for (const uint8_t place : kPlaces) registers[place] = body.u64();
  }
  if (bit(header, kMemory)) add_memory_group(memory, setup, record);
  if (bit(header, kVectorRegisters)) record.vector_registers = body.bytes(256);
  read_branches(body.part(branch_bytes), record.details.branches);
}

}  // namespace

void PebsRecord::read(ByteReader& reader, const PebsSetup& setup) {
  if (setup.format > PebsSetup::kLastFormat) throw FormatError("PEBS format {} is not known", setup.format);
  registers.reset();
  counters.reset();
  timestamp.reset();
  vector_registers = {};
  details.clear();
  (setup.format < PebsSetup::kFirstAdaptiveFormat ? read_fixed : read_adaptive)(reader, setup, *this);
}

}  // namespace stipple
