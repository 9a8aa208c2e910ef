#pragma once

#include <bit>
#include <functional>
#include <vector>

#include "base/bytes.h"

namespace stipple::pmclog {

// Cuts a log, fed in pieces of any size, into whole records. It copies only those that span two pieces.
class Splitter {
 public:
  using Receiver = std::function<void(uint64_t offset, Bytes record)>;

  Splitter(std::endian order, size_t header_size) : order_(order), header_size_(header_size) {}

  // Throws FormatError where no record starts. A log has nothing to find the next one by, so that is its end.
  void feed(Bytes piece, const Receiver& receive);
  // Throws FormatError if the log ends inside a record.
  void finish() const;
  // Of the first record that has not been received.
  uint64_t offset() const { return offset_; }

 private:
  // How long the record that starts with `start` is, as far as that tells.
  size_t needed_for(Bytes start) const;

  std::endian order_;
  size_t header_size_;
  uint64_t offset_ = 0;
  std::vector<uint8_t> partial_;
};

}  // namespace stipple::pmclog
