// What the hardware said about one sample beyond its stack. It travels in Sample::payload, and recordings keep it as
// it is; docs/formats/sample-details.md defines the encoding.
//
// What always holds: a field that the source lacks is absent, never zero. In a payload a later field replaces an
// earlier one, so a stage adds to a payload by appending to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/profile.h"

namespace stipple {

// One taken branch of a branch stack.
struct Branch {
  // perf's flags, as a little-endian machine lays them out. Bits 4 to 19 are cycles, and 20 to 23 the branch's type.
  enum Flag : uint8_t { kMispredicted = 1, kPredicted = 2, kInTransaction = 4, kAbort = 8 };

  uint64_t from = 0;  // Run-time addresses. 0 where the source hides one.
  uint64_t to = 0;
  uint64_t flags = 0;

  // Since the branch before it; 0 if unknown.
  uint16_t cycles() const { return static_cast<uint16_t>(flags >> 4); }
  bool operator==(const Branch&) const = default;
};

// The registers of one AMD IBS sample as they were read, and what is needed to interpret them.
struct IbsRegisters {
  enum class Kind : uint8_t { kFetch, kOp };

  Kind kind = Kind::kOp;
  uint32_t capabilities = 0;  // CPUID 0x8000001B; 0 if unknown.
  uint32_t family = 0;        // 0 if unknown.
  uint32_t model = 0;

  std::optional<uint64_t> control;  // IbsFetchCtl or IbsOpCtl. OProfile's streams lack the latter.
  uint64_t instruction = 0;         // IbsFetchLinAd or IbsOpRip.
  uint64_t physical_address = 0;    // IbsFetchPhysAd or IbsDcPhysAd.
  std::optional<uint64_t> extra;    // The extended fetch control or IbsOpData4.
  // Ops only.
  uint64_t data = 0;
  uint64_t data2 = 0;
  uint64_t data3 = 0;
  uint64_t data_address = 0;
  std::optional<uint64_t> branch_target;

  bool operator==(const IbsRegisters&) const = default;
};

struct Details {
  bool exact_ip = false;  // The sample's instruction is the one that caused the event.
  std::optional<uint64_t> data_address;
  std::optional<uint64_t> physical_address;
  std::optional<uint64_t> data_page_size;
  // In cycles.
  std::optional<uint64_t> weight;               // Of a load, its latency; of an abort, the transaction's length.
  std::optional<uint64_t> instruction_latency;  // On AMD, from tagging to retirement.
  std::optional<uint64_t> retire_latency;
  std::optional<uint64_t> data_source;  // perf_mem_data_src.
  std::optional<uint64_t> transaction;  // PERF_SAMPLE_TRANSACTION.
  std::vector<Branch> branches;         // The newest first.
  std::optional<IbsRegisters> ibs;

  // The names of the addresses above, which the resolver adds. Texts are views of the payload.
  std::string_view data_region;  // The file that is mapped there, or "[heap]", "[stack]" and the like.
  std::string_view data_symbol;
  std::optional<uint64_t> data_symbol_offset;
  std::vector<FrameId> branch_frames;  // For each branch, its two ends. A reader checks them against the profile.

  // Makes every field absent but keeps the lists' memory, so that one Details serves any number of samples.
  void clear();
  // Appends the fields that are present. If none is, nothing is written.
  void encode(ByteWriter& payload) const;
  // Replaces all fields with the payload's, passing over those of later releases. Throws FormatError.
  void decode(Bytes payload);

  bool operator==(const Details&) const = default;
};

}  // namespace stipple
