#include "formats/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "base/error.h"
#include "base/limits.h"

namespace stipple {
namespace {

constexpr uInt kPieceSize = 256 << 10;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;
// Deflate reaches 1,032 on zeros, and about 350 on the text of a recursion.
constexpr GrowthLimit kLimit{"its gzip stream expands to", 64 << 20, 512};

}  // namespace

bool is_gzipped(Input& input) { return as_text(input.peek(3)) == "\x1f\x8b\x08"; }

Input gunzip(Input& input, Quality& quality) try {
  Descriptor file = create_temporary_file();
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::vector<uint8_t> piece(kPieceSize);
  uint64_t expanded = 0;
  int status = Z_OK;
  while (status == Z_OK) {
    const Bytes packed = input.peek(kPieceSize / 16);
    stream.next_in = packed.data();
    stream.avail_in = static_cast<uInt>(packed.size());
    stream.next_out = piece.data();
    stream.avail_out = kPieceSize;
    status = inflate(&stream, Z_NO_FLUSH);
    input.read(packed.size() - stream.avail_in);
    expanded += kPieceSize - stream.avail_out;
    // Going by what has been read so far stops a bomb at its start.
    kLimit.check(std::min(input.position(), input.stored_size()), expanded);
    if (!write_all(file.get(), Bytes(piece).first(kPieceSize - stream.avail_out))) {
      throw Error("cannot expand {} in the temporary directory: {}; set TMPDIR to another", input.name(),
                  describe_errno());
    }
    if (status == Z_STREAM_END && is_gzipped(input)) status = inflateReset(&stream);
  }
  if (status != Z_STREAM_END) {
    const std::string cause =
        fmt::format("its gzip stream is broken ({})", stream.msg != nullptr ? stream.msg : "it ends early");
    if (expanded == 0) throw Error("cannot read {}: {}", input.name(), cause);
    quality.note_damage(input.position(), cause);
  }
  return {std::move(file), input};
} catch (const LimitError& error) {
  throw Error("cannot read {}: {}; if it is sound, expand it with gunzip first", input.name(), error.what());
}

}  // namespace stipple
