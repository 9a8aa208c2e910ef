// AMD's instruction-based sampling. A source turns its bytes into IbsRegisters (model/details.h) and calls
// add_ibs_details; reports call decode_ibs_fetch or decode_ibs_op on the registers that a sample kept.
//
// What always holds: a field that the processor lacks, that a valid bit voids or that an erratum spoils is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "model/details.h"
#include "pmu/decode/data_source.h"

namespace stipple {

struct AmdProcessor {
  uint32_t family = 0;  // 0 if unknown, and then no erratum is applied.
  uint32_t model = 0;

  // From perf's CPUID text, as in "AuthenticAMD,25,1,1". Nothing if that is another vendor's.
  static std::optional<AmdProcessor> from_cpuid(std::string_view text);
};

// The registers that a listing left out, of those for which IbsRegisters cannot tell that from a valid 0.
struct IbsGaps {
  bool data = false;
  bool data2 = false;
};

// Reads a PERF_SAMPLE_RAW payload, which starts behind its size. The capability word in it gives its length, and that
// tells a fetch from an op, so this also serves the precise events that Linux hands to IBS under another type.
// Returns nothing if the bytes are not the registers of a completed sample.
std::optional<IbsRegisters> read_ibs_payload(Bytes raw, AmdProcessor processor);
// The length of such a payload.
size_t ibs_payload_size(IbsRegisters::Kind kind, uint32_t capabilities);

// Stores the registers in `details`, and works out those of its other fields that are still absent as Linux does.
void add_ibs_details(const IbsRegisters& registers, Details& details);

struct IbsFetch {
  uint32_t period = 0;
  uint32_t count = 0;
  bool randomised = false;
  std::optional<bool> l3_miss_only;

  std::optional<uint64_t> address;  // Absent if the whole sample is bogus.
  bool completed = false;
  uint32_t latency = 0;
  bool translated = false;
  std::optional<uint64_t> physical_address;
  std::optional<uint32_t> page_size;
  bool l1_tlb_miss = false;
  bool l2_tlb_miss = false;
  std::optional<uint32_t> tlb_refill_latency;
  std::optional<bool> op_cache_miss;
  std::optional<bool> l1_miss;
  std::optional<bool> l2_miss;
  std::optional<bool> l3_miss;
};

struct IbsOpControl {
  uint32_t period = 0;
  uint32_t count = 0;
  bool counts_ops = false;  // Otherwise cycles.
  std::optional<bool> l3_miss_only;
  std::optional<uint32_t> latency_threshold;
};

struct IbsBranch {
  bool taken = false;
  bool mispredicted = false;
  bool is_return = false;
  std::optional<uint64_t> target;
};

// Where a load that missed L2 was served, in the terms of both of AMD's encodings.
enum class IbsSource : uint8_t {
  kOwnComplex,   // L3, or another core's cache in the same core complex.
  kNodeCache,    // Before Zen 4: some cache of the same node.
  kNearComplex,  // Another core complex of the same node.
  kRemoteCache,
  kDram,
  kSlowDimm,
  kExtension,
  kOtherProcessor,
  kIo,
  kReserved,
};
std::string_view name_of(IbsSource source);

struct IbsAccess {
  bool load = false;
  bool store = false;
  bool prefetch = false;
  bool locked = false;
  bool misaligned = false;
  bool write_combining = false;
  bool uncacheable = false;
  std::optional<uint32_t> width;  // In bytes.
  std::optional<uint64_t> address;
  std::optional<uint64_t> physical_address;

  std::optional<bool> l1_tlb_miss;
  std::optional<bool> l2_tlb_miss;
  std::optional<uint32_t> page_size;  // Known if a TLB hit.
  uint32_t tlb_refill_latency = 0;

  bool l1_miss = false;
  bool joined_miss = false;  // The line was already on its way.
  std::optional<bool> l2_miss;
  std::optional<uint32_t> miss_latency;
  std::optional<uint32_t> open_requests;
  std::optional<IbsSource> source;
  std::optional<bool> remote_node;
  std::optional<bool> remote_socket;
  std::optional<bool> modified;  // The state of the line in the cache that supplied it; otherwise it was owned.
  std::optional<bool> streaming_store;

  // Before Zen.
  std::optional<bool> load_bank_conflict;
  std::optional<bool> store_bank_conflict;
  std::optional<bool> forwarded;
  std::optional<bool> forwarding_cancelled;
};

struct IbsOp {
  std::optional<IbsOpControl> control;
  std::optional<uint64_t> address;  // Absent if the processor marks it invalid.
  uint32_t tag_to_retire = 0;
  uint32_t completion_to_retire = 0;
  bool microcoded = false;
  std::optional<bool> fused;
  std::optional<bool> resync;
  std::optional<bool> load_resync;
  std::optional<IbsBranch> branch;
  std::optional<IbsAccess> access;
};

IbsFetch decode_ibs_fetch(const IbsRegisters& registers);
IbsOp decode_ibs_op(const IbsRegisters& registers);
// What Linux 6.12 gives as the data source.
DataSource ibs_data_source(const IbsAccess& access);

}  // namespace stipple
