#include "capture/sample_details.h"

#include "pmu/decode/bits.h"

namespace stipple {
namespace {

std::optional<uint64_t> unless_zero(uint64_t value) { return only_if(value != 0, value); }

// A big-endian compiler lays bit fields out from the top of the word.
uint64_t little_endian_branch_flags(uint64_t flags) {
  uint64_t moved = 0;
  unsigned position = 0;
  for (const unsigned width : {1, 1, 1, 1, 16, 4, 2, 4, 3}) {
    moved |= uint64_t{bits(flags, 64 - position - width, 63 - position)} << position;
    position += width;
  }
  return moved;
}

bool says_anything(uint64_t data_source) {
  if (data_source == 0) return false;
  const DataSource source = DataSource::unpack(data_source);
  return source.access() != Access::kUnknown || source.level() != Level::kUnknown ||
         source.tlb() != TlbResult::kUnknown;
}

}  // namespace

void read_details(const RecordHeader& header, const SampleFields& fields, const RecordLayout& layout, std::endian order,
                  Details& details) {
  details.clear();
  details.exact_ip = (header.misc & PERF_RECORD_MISC_EXACT_IP) != 0;
  details.data_address = unless_zero(fields.address);
  details.physical_address = unless_zero(fields.physical_address);
  details.data_page_size = unless_zero(fields.data_page_size);
  if (layout.has(PERF_SAMPLE_WEIGHT_STRUCT)) {
    details.weight = unless_zero(bits(fields.weight, 0, 31));
    details.instruction_latency = unless_zero(bits(fields.weight, 32, 47));
    details.retire_latency = unless_zero(bits(fields.weight, 48, 63));
  } else {
    details.weight = unless_zero(fields.weight);
  }
  details.data_source = only_if(says_anything(fields.data_source), fields.data_source);
  details.transaction = unless_zero(fields.transaction);
  for (ByteReader branches(layout.branches_are_calls() ? Bytes() : fields.branches, order); !branches.empty();) {
    Branch& branch = details.branches.emplace_back(Branch{branches.u64(), branches.u64(), branches.u64()});
    if (order == std::endian::big) branch.flags = little_endian_branch_flags(branch.flags);
  }
  if (!layout.ibs) return;
  if (const auto registers = read_ibs_payload(fields.raw, *layout.ibs)) add_ibs_details(*registers, details);
}

}  // namespace stipple
