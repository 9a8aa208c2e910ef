#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/bytes.h"

namespace stipple {

// The part of a thread's stack that came with a sample. Every supported architecture is little-endian.
class StackCopy {
 public:
  StackCopy(uint64_t start, Bytes bytes, uint8_t word_size) : start_(start), bytes_(bytes), word_size_(word_size) {}

  Bytes bytes() const { return bytes_; }
  uint64_t start() const { return start_; }
  uint64_t end() const { return start_ + bytes_.size(); }
  // The last address that was asked for and is not in the copy; 0 if there was none.
  uint64_t missed() const { return missed_; }

  std::optional<uint64_t> word_at(uint64_t address) {
    const uint64_t offset = address - start_;
    if (offset > bytes_.size() || bytes_.size() - offset < word_size_) {
      missed_ = address;
      return std::nullopt;
    }
    return ByteReader(bytes_.subspan(offset, word_size_)).word(word_size_);
  }

 private:
  uint64_t start_;
  Bytes bytes_;
  uint8_t word_size_;
  uint64_t missed_ = 0;
};

}  // namespace stipple
