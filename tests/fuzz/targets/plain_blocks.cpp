#include "fuzz/targets/plain_blocks.h"

#include <zlib.h>

#include "base/error.h"
#include "formats/stipple/blocks.h"
#include "fuzz/targets/targets.h"

namespace stipple::test {

std::vector<PlainBlock> unpack_blocks(Bytes file) {
  std::vector<PlainBlock> blocks;
  try {
    Input input(file_in_memory(as_bytes(with_checksums(file))), "input");
    for (BlockReader reader(input); !input.at_end();) {
      const Block block = reader.next();
      ByteReader contents(block.contents);
      PlainBlock plain{static_cast<uint16_t>(block.kind), contents.varint()};
      while (!contents.empty()) plain.columns.emplace_back(contents.string());
      blocks.push_back(std::move(plain));
    }
  } catch (const Error&) {
    return blocks;
  }
  return blocks;
}

std::string pack_blocks(const std::vector<PlainBlock>& blocks) {
  ByteWriter file;
  file.bytes(as_bytes(kStippleMagic));
  file.u32(kStippleVersion);
  for (const PlainBlock& block : blocks) {
    ByteWriter contents;
    contents.varint(block.rows);
    for (const std::string& column : block.columns) contents.string(column);
    file.u16(block.kind);
    file.u16(0);
    for (const size_t field : {contents.size(), contents.size(), size_t{0}}) file.u32(static_cast<uint32_t>(field));
    file.bytes(contents.view());
  }
  return with_checksums(file.view());
}

std::string with_checksums(Bytes file) {
  constexpr size_t kFileHeaderSize = 12;
  constexpr size_t kChecksumOffset = 12;
  constexpr size_t kHeaderSize = 16;
  std::string mended(as_text(file));
  for (size_t start = kFileHeaderSize; start + kHeaderSize <= file.size();) {
    const size_t size = ByteReader(file).at(start + 4).u32();
    if (size > file.size() - start - kHeaderSize) break;
    const uLong first = crc32_z(0, &file[start], kChecksumOffset);
    ByteWriter checksum;
    checksum.u32(static_cast<uint32_t>(crc32_z(first, file.data() + start + kHeaderSize, size)));
    mended.replace(start + kChecksumOffset, checksum.size(), as_text(checksum.view()));
    start += kHeaderSize + size;
  }
  return mended;
}

}  // namespace stipple::test
