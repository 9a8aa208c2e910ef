#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "capture/record_layout.h"
#include "model/sample.h"

namespace stipple {

constexpr size_t kBranchSize = 24;  // From, to and flags.

// The fields of one PERF_RECORD_SAMPLE. Lists are views into the record, in its byte order.
struct SampleFields {
  uint64_t id = 0;
  uint64_t ip = 0;
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  uint64_t time = 0;
  uint64_t address = 0;
  uint32_t cpu = kUnknownCpu;
  uint64_t period = 1;
  Bytes read_values;
  Bytes callchain;
  Bytes raw;
  Bytes branches;
  uint64_t user_abi = 0;
  Bytes user_registers;
  uint64_t stack_room = 0;
  Bytes stack;
  uint64_t weight = 0;
  uint64_t data_source = 0;
  uint64_t transaction = 0;
  uint64_t physical_address = 0;
  uint64_t cgroup = 0;
  uint64_t data_page_size = 0;

  // Reads from the end of the record's header up to its user stack.
  void read_head(ByteReader& reader, const RecordLayout& layout);
  // Reads the user stack and what follows it.
  void read_tail(ByteReader& reader, const RecordLayout& layout);
};

}  // namespace stipple
