// Newer kernels fill a buffer for each CPU and write whole buffers, so a sample may stand in the file long before the
// exec or map that it depends on. A first pass notes the earliest time in each stretch of the file. The second loads a
// stretch when its time has come, so that only about two for each CPU are in memory.
#pragma once

#include <vector>

#include "base/input.h"
#include "formats/pmclog/records.h"
#include "formats/pmclog/splitter.h"

namespace stipple::pmclog {

class TimeOrder {
 public:
  // Unless `by_clock`, records keep the order of the file.
  TimeOrder(const Layout& layout, bool by_clock) : layout_(layout), by_clock_(by_clock) {}

  // The first pass, for each record in turn.
  void note(uint64_t offset, Bytes record);
  // The second. Records of equal time keep their order.
  void replay(Input& input, const Splitter::Receiver& receive);

 private:
  struct Place {
    uint64_t time = 0;
    uint64_t offset = 0;
    size_t size = 0;

    bool operator<(const Place& other) const { return time != other.time ? time < other.time : offset < other.offset; }
  };
  struct LoadedStretch;

  Place place_of(uint64_t offset, Bytes record) const;
  LoadedStretch load(Input& input, const Place& stretch) const;

  Layout layout_;
  bool by_clock_;
  std::vector<Place> stretches_;
};

}  // namespace stipple::pmclog
