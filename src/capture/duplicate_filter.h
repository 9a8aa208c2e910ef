#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "base/bytes.h"
#include "capture/record_layout.h"

namespace stipple {

// A thread that appears while its process is being attached may have inherited events already, and nothing tells
// whether it has. It gets its own to be sure, and this keeps the samples of only one of the two.
class DuplicateFilter {
 public:
  // Takes a live record, in order.
  bool keep(Bytes record, const RecordLayouts& layouts);

 private:
  // For each thread, CPU and event, the descriptor that sampled it first.
  std::map<std::tuple<int32_t, uint32_t, EventId>, uint64_t> owners_;
};

}  // namespace stipple
