#include "formats/pmclog/splitter.h"

#include <algorithm>

#include "base/error.h"
#include "formats/pmclog/format.h"

namespace stipple::pmclog {

size_t Splitter::needed_for(Bytes start) const {
  if (start.size() < sizeof(uint32_t)) return sizeof(uint32_t);
  const uint32_t word = ByteReader(start, order_).u32();
  const size_t length = word & 0xffff;
  if (word >> 24 != kMagic) throw FormatError("a record starts with {:#010x}, which lacks the magic number", word);
  if (length < header_size_) throw FormatError("a record of {} bytes is shorter than its header", length);
  return length;
}

void Splitter::feed(Bytes piece, const Receiver& receive) {
  const auto deliver = [&](Bytes record) {
    receive(offset_, record);
    offset_ += record.size();
  };
  for (ByteReader reader(piece); !reader.empty();) {
    const size_t missing = needed_for(partial_.empty() ? piece.subspan(reader.position()) : partial_) - partial_.size();
    const Bytes more = reader.bytes(std::min(missing, reader.remaining()));
    if (partial_.empty() && more.size() == missing) {
      deliver(more);
      continue;
    }
    partial_.insert(partial_.end(), more.begin(), more.end());
    if (partial_.size() < needed_for(partial_)) continue;
    deliver(partial_);
    partial_.clear();
  }
}

void Splitter::finish() const {
  if (!partial_.empty()) throw FormatError("the log ends {} bytes into a record", partial_.size());
}

}  // namespace stipple::pmclog
