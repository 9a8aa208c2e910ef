#pragma once

#include "formats/perf_data/record_stream.h"
#include "formats/perf_data/recorded_machine.h"
#include "formats/perf_data/time_order.h"
#include "pmu/decode/cpumf.h"

namespace stipple::perf_data {

// What hardware wrote to the AUX area. The s390's blocks of samples are decoded; all else is skipped and reported.
class Traces {
 public:
  Traces(const Description& description, RecordedMachine& machine) : description_(description), machine_(machine) {}

  // Each throws FormatError.
  void read_info(ByteReader body);
  // Queues the blocks that follow `record`, which is of no use afterwards.
  void read_trace(const Record& record, std::endian order, Input& input, TimedItem item, TimeOrder& queue);
  void deliver(const TimedItem& block, EventId event);

  // Blocks are handed over only when they are full, and so come later than their round.
  bool has_samples() const;
  void report(Quality& quality) const;

 private:
  const Description& description_;
  RecordedMachine& machine_;
  uint32_t kind_ = 0;
  uint64_t skipped_bytes_ = 0;
  uint64_t idle_entries_ = 0;
  uint64_t latest_time_ = 1;
  CpumfBlock block_;
};

}  // namespace stipple::perf_data
