// Intel's PEBS records as the processor writes them. Linux decodes these itself and never passes them on, so this is
// for dumps from hypervisors and other systems; it yields what Linux 6.12 would have.
//
// What always holds: the event's kind selects the decoding, and a field that a format lacks is absent.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "model/details.h"
#include "pmu/decode/data_source.h"

namespace stipple {

enum class PebsKind : uint8_t {
  kPlain,         // No memory event.
  kLoadLatency,   // Loads above a threshold, with their latency and source.
  kStoreLatency,  // The same for stores, from Golden Cove and Gracemont on.
  kPreciseStore,  // Sandy Bridge and Ivy Bridge: L1 and TLB hit or miss.
  kDataLoad,      // From Haswell on: a load's address alone.
  kDataStore,     // From Haswell on: a store's address, and L1 hit or miss.
};

// Each stands for the cores that share its data-source word, up to the next one.
enum class PebsCore : uint8_t {
  kNehalem,
  kWestmere,
  kSandyBridge,
  kSkylake,
  kGoldenCove,
  kLionCove,
  kGracemont,
  kCrestmont,
};

struct PebsSetup {
  static constexpr unsigned kFirstAdaptiveFormat = 4;
  static constexpr unsigned kLastFormat = 6;

  unsigned format = 0;
  PebsKind kind = PebsKind::kPlain;
  PebsCore core = PebsCore::kSandyBridge;
  bool server = false;  // Where a client from Skylake on has L4, a server has persistent memory.
};

struct PebsRecord {
  static constexpr std::array<std::string_view, 18> kRegisterNames{"flags", "ip",  "ax",  "bx",  "cx",  "dx",
                                                                   "si",    "di",  "bp",  "sp",  "r8",  "r9",
                                                                   "r10",   "r11", "r12", "r13", "r14", "r15"};

  uint64_t ip = 0;  // Unless details.exact_ip, that of the instruction after the one that caused the event.
  std::optional<std::array<uint64_t, kRegisterNames.size()>> registers;
  std::optional<uint64_t> counters;  // A bit for each counter that had overflowed.
  std::optional<uint64_t> timestamp;
  Bytes vector_registers;  // xmm0 to xmm15, as a view of the input.
  Details details;

  // Replaces all of this with the record that `reader` stands at, and moves on. Throws FormatError.
  void read(ByteReader& reader, const PebsSetup& setup);
};

// What a record's data-source word means.
DataSource pebs_data_source(uint64_t word, const PebsSetup& setup);

}  // namespace stipple
