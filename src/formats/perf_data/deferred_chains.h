#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "capture/record_decoder.h"

namespace stipple::perf_data {

// A kernel may leave a sample's user frames for the thread's return to user space, when one record brings them for
// all the samples of that stay in the kernel. This keeps those samples until then.
class DeferredChains {
 public:
  DeferredChains(const RecordLayouts& layouts, RecordDecoder& decoder) : layouts_(layouts), decoder_(decoder) {}

  // Each takes one whole record, and throws FormatError.
  void add_sample(Bytes record);
  void add_chain(Bytes record);
  // Passes on the samples whose user frames never came, and returns how many those were in all.
  uint64_t finish();

 private:
  const RecordLayouts& layouts_;
  RecordDecoder& decoder_;
  std::multimap<std::pair<int32_t, uint64_t>, std::vector<uint8_t>> waiting_;  // By thread and cookie.
  uint64_t unmatched_ = 0;
};

}  // namespace stipple::perf_data
