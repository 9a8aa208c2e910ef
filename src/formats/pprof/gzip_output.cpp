#include "formats/pprof/gzip_output.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

namespace stipple {

GzipOutput::GzipOutput(Output& output) : output_(output), stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipOutput::~GzipOutput() { deflateEnd(stream_.get()); }

void GzipOutput::compress(std::string_view text, bool last) {
  std::array<uint8_t, 16 << 10> piece;
  stream_->next_in = as_bytes(text).data();
  stream_->avail_in = static_cast<uInt>(text.size());
  do {
    stream_->next_out = piece.data();
    stream_->avail_out = piece.size();
    deflate(stream_.get(), last ? Z_FINISH : Z_NO_FLUSH);
    output_.write(Bytes(piece).first(piece.size() - stream_->avail_out));
  } while (stream_->avail_out == 0);
}

}  // namespace stipple
