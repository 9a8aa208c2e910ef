// A .stipple file without its checksums and its compression, which would stop nearly every change that a fuzzer makes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace stipple::test {

struct PlainBlock {
  uint16_t kind = 0;
  uint64_t rows = 0;
  std::vector<std::string> columns;
};

// The blocks of `file`, up to the first that is damaged.
std::vector<PlainBlock> unpack_blocks(Bytes file);
// A file of these blocks, uncompressed.
std::string pack_blocks(const std::vector<PlainBlock>& blocks);
// `file`, with the checksum of each whole block made right.
std::string with_checksums(Bytes file);

}  // namespace stipple::test
