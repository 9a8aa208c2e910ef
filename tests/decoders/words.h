#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/bytes.h"

namespace stipple::test {

// A register with these bits set.
constexpr uint64_t with_bits(std::initializer_list<unsigned> numbers) {
  uint64_t word = 0;
  for (const unsigned number : numbers) word |= uint64_t{1} << number;
  return word;
}

inline ByteWriter little_endian(const std::vector<uint64_t>& words, ByteWriter bytes = {}) {
  for (const uint64_t word : words) bytes.u64(word);
  return bytes;
}

}  // namespace stipple::test
