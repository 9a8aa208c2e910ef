#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "formats/perf_export/address_layout.h"
#include "model/sample.h"

namespace stipple::perf_export {

struct TaskIds {
  uint32_t pid;
  uint32_t tid;
};

// perf needs ids. A thread that has none gets a number above any that Linux hands out.
TaskIds ids_of(const Profile& profile, ThreadId thread);

// Turns mappings and samples into records, and names each thread before its samples.
class RecordEncoder {
 public:
  using Sink = std::function<void(Bytes bytes)>;

  RecordEncoder(const Profile& profile, const AddressLayout& layout, uint64_t sample_type, Sink sink)
      : profile_(profile), layout_(layout), sample_type_(sample_type), sink_(std::move(sink)) {}

  void map(uint32_t pid, const Region& region);
  // Writes `copies` samples that share the period among them.
  void sample(const Sample& sample, uint64_t copies);
  // Promises that no earlier sample will follow, so that perf need not sort the whole file.
  void end_round();

  // The samples whose stacks did not fit into a record.
  uint64_t cut_samples() const { return cut_samples_; }

 private:
  void name(TaskIds ids, std::string_view name, uint64_t time);
  // Returns the innermost frame.
  Placement build_chain(const Sample& sample);
  void write_trailer(TaskIds ids, uint64_t time);
  void emit(uint32_t type, uint16_t misc);

  const Profile& profile_;
  const AddressLayout& layout_;
  uint64_t sample_type_;
  Sink sink_;
  absl::flat_hash_map<uint32_t, std::string_view> names_;  // By tid.
  std::vector<uint64_t> chain_;                            // Little-endian.
  ByteWriter body_;
  ByteWriter header_;
  uint64_t cut_samples_ = 0;
};

}  // namespace stipple::perf_export
