#include "formats/stipple/blocks.h"

#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

namespace stipple {
namespace {

enum class Codec : uint16_t { kPlain = 0, kStream = 1 };

constexpr size_t kBlockHeaderSize = 16;
constexpr size_t kChecksumOffset = 12;
constexpr uint32_t kLargestBlock = 256 << 20;

constexpr uint32_t kMostExpansion = 1 << 15;  // At best, four bytes of zstd stand for 128 KiB.
constexpr int kCompressionLevel = 1;
constexpr int kWindowBits = 17;
constexpr int kTableBits = 12;  // The level's own tables take longer to clear than a short recording takes to write.
// A column from this size on gets a zstd block, and so entropy tables, of its own.
constexpr size_t kOwnTablesFrom = 96;

uint32_t checksum(Bytes header, Bytes stored) {
  const uLong first = crc32_z(0, header.data(), kChecksumOffset);
  return static_cast<uint32_t>(stored.empty() ? first : crc32_z(first, stored.data(), stored.size()));
}

}  // namespace

void BlockWriter::Closer::operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
void BlockReader::Closer::operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }

BlockWriter::BlockWriter(Output& output) : output_(output), context_(ZSTD_createCCtx()) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, kWindowBits);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, kTableBits);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_chainLog, kTableBits);
  ByteWriter header;
  header.bytes(as_bytes(kStippleMagic));
  header.u32(kStippleVersion);
  output_.write(header.view());
}

void BlockWriter::compress(Bytes bytes, bool flush) {
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (size_t pending = 1; in.pos < in.size || (flush && pending > 0);) {
    const size_t used = stored_.size();
    stored_.resize(used + ZSTD_compressBound(in.size - in.pos) + pending + 1024);
    ZSTD_outBuffer out{stored_.data(), stored_.size(), used};
    pending = ZSTD_compressStream2(context_.get(), &out, &in, flush ? ZSTD_e_flush : ZSTD_e_continue);
    if (ZSTD_isError(pending) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(pending));
    stored_.resize(out.pos);
  }
}

void BlockWriter::write(BlockKind kind, uint64_t rows, std::span<const ByteWriter> columns) {
  stored_.clear();
  uint64_t size = 0;
  const auto add = [&](Bytes bytes) {
    size += bytes.size();
    compress(bytes, bytes.size() >= kOwnTablesFrom);
  };
  const auto add_number = [&](uint64_t number) {
    ByteWriter encoded;
    encoded.varint(number);
    add(encoded.view());
  };
  add_number(rows);
  for (const ByteWriter& column : columns) {
    add_number(column.size());
    add(column.view());
  }
  compress({}, true);
  if (size > kLargestBlock) throw Error("a block of {} bytes is more than the file format allows", size);

  ByteWriter header;
  header.u16(static_cast<uint16_t>(kind));
  header.u16(static_cast<uint16_t>(Codec::kStream));
  header.u32(static_cast<uint32_t>(stored_.size()));
  header.u32(static_cast<uint32_t>(size));
  header.u32(checksum(header.view(), stored_));
  output_.write(header.view());
  output_.write(stored_);
}

BlockReader::BlockReader(Input& input) : input_(input), context_(ZSTD_createDCtx()) {
  const uint32_t version = ByteReader(input.read(kStippleMagic.size() + 4)).at(kStippleMagic.size()).u32();
  if (version != kStippleVersion) {
    throw Error("{} has format version {}, and this Stipple reads version {}; upgrade Stipple", input.name(), version,
                kStippleVersion);
  }
}

Block BlockReader::next() {
  ByteReader header(input_.peek(kBlockHeaderSize));
  if (header.remaining() < kBlockHeaderSize) throw FormatError("the file ends inside a block's header");
  const auto kind = static_cast<BlockKind>(header.u16());
  const auto codec = static_cast<Codec>(header.u16());
  const uint32_t stored_size = header.u32();
  const uint32_t size = header.u32();
  const uint32_t expected = header.u32();
  if (size > kLargestBlock || stored_size > 2 * kLargestBlock) throw FormatError("a block has an impossible size");
  const Bytes whole = input_.read(kBlockHeaderSize + stored_size);
  const Bytes stored = whole.subspan(kBlockHeaderSize);
  if (checksum(whole, stored) != expected) throw FormatError("a block's checksum is wrong");
  if (codec != Codec::kStream) return {codec == Codec::kPlain ? kind : BlockKind::kUnreadable, stored};

  if (size / kMostExpansion > stored_size) throw FormatError("a block does not have the size that it states");
  // One spare byte shows up a block that expands to more than it says.
  contents_.resize(size + 1);
  ZSTD_inBuffer in{stored.data(), stored.size(), 0};
  ZSTD_outBuffer out{contents_.data(), contents_.size(), 0};
  while (in.pos < in.size && out.pos < out.size) {
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(result) != 0) throw FormatError("a block does not decompress: {}", ZSTD_getErrorName(result));
  }
  if (out.pos != size) throw FormatError("a block does not have the size that it states");
  return {kind, Bytes(contents_).first(size)};
}

}  // namespace stipple
