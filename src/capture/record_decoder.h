#pragma once

#include <vector>

#include "base/bytes.h"
#include "capture/record_layout.h"
#include "model/raw_events.h"

namespace stipple {

// Turns the kernel's perf records into raw events, wherever the records come from.
class RecordDecoder {
 public:
  RecordDecoder(const RecordLayouts& layouts, RawSink& sink) : layouts_(layouts), sink_(sink) {}

  // Takes one whole record. Types that say nothing about samples or their code are passed over.
  void decode(Bytes record);

 private:
  void decode_sample(const RecordHeader& header, ByteReader body, const RecordLayout& layout);
  void decode_map(const RecordHeader& header, ByteReader body);
  void split_callchain(Bytes callchain, bool in_kernel);

  const RecordLayouts& layouts_;
  RawSink& sink_;
  // Kept between samples, so that none allocates.
  std::vector<uint64_t> kernel_chain_;
  std::vector<uint64_t> user_chain_;
  std::vector<uint64_t> registers_;
};

}  // namespace stipple
