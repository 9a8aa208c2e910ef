// The s390 CPU-measurement facility's sample-data blocks and counter sets, as the hardware writes them: big-endian,
// whatever the host is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace stipple {

constexpr size_t kCpumfBlockSize = 4096;

struct CpumfEntry {
  // The diagnostic entry that follows a basic one in diagnostic mode.
  struct Diagnostic {
    uint16_t format = 0;
    bool invalid = false;
    Bytes data;  // A view of the block. Its meaning depends on the machine and is not published.
  };

  uint16_t offset = 0;  // In its block.
  uint8_t unique_instructions = 0;
  bool translation = false;
  bool wait = false;  // The CPU was idle.
  bool user = false;  // Kernel addresses can be small numbers, so only this tells the two apart.
  bool invalid = false;
  uint8_t address_space = 0;
  uint8_t configuration_level = 0;
  uint16_t address_space_number = 0;
  uint64_t address = 0;
  uint64_t guest_parameter = 0;
  uint64_t host_parameter = 0;
  std::optional<Diagnostic> diagnostic;

  // Whether Linux's basic mode would make a sample of it.
  bool is_sample() const { return !wait && !invalid; }
  bool in_guest() const;
  // In the host's first pid namespace; 0 is the idle task.
  int32_t tid() const { return static_cast<int32_t>(static_cast<uint32_t>(host_parameter)); }
};

struct CpumfBlock {
  bool full = false;
  bool alert = false;
  uint16_t basic_size = 0;
  uint16_t diagnostic_size = 0;
  uint64_t overflow = 0;  // Samples that the hardware had no room for.
  uint64_t clock = 0;     // The time-of-day clock when the block was filled.
  std::optional<uint64_t> clock_base;
  std::vector<CpumfEntry> entries;
  uint32_t unknown_entries = 0;  // Of a format that is not basic sampling; they are not in `entries`.
  bool limited = false;          // An entry marked limited sampling, and nothing from there on was read.

  // Replaces all of this with the contents of one block, keeping the list's memory. Old machines leave the entries'
  // sizes out, and then `machine_type` gives them; 0 is an unknown machine. Throws FormatError.
  void decode(Bytes block, uint32_t machine_type);
  // In nanoseconds on perf's default clock. Entries have no times of their own.
  std::optional<uint64_t> time() const;
};

// From perf's CPUID text, as in "IBM,2964,702,N96,3.5,002f"; 0 if it is not there.
uint32_t cpumf_machine_type(std::string_view cpuid);

struct CpumfCounterSet {
  uint16_t number = 0;
  std::vector<uint64_t> counters;
};

// Reads the next set of a PERF_SAMPLE_RAW payload of cpum_cf_diag, and passes over the trailer behind the last one.
// Throws FormatError.
CpumfCounterSet read_cpumf_counter_set(ByteReader& payload);

}  // namespace stipple
