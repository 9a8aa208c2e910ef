#include "formats/perf_data/record_stream.h"

#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "formats/perf_data/record_types.h"

namespace stipple::perf_data {
namespace {

constexpr size_t kExpandedSize = 256 << 10;
// A sample may be 64 KiB of a stack's zeros, but its time alone takes some bytes. An empty loop reaches 3,500.
constexpr GrowthLimit kLimit{"its zstd stream expands to", 64 << 20, 8192};
constexpr size_t kLongestJoined = 256 << 20;

}  // namespace

RecordStream::RecordStream(Input& input, std::endian order, uint64_t start, std::optional<uint64_t> end)
    : input_(input),
      order_(order),
      offset_(start),
      next_offset_(start),
      end_(end.value_or(input.size())),
      zstd_(nullptr, ZSTD_freeDCtx) {}

size_t RecordStream::size_of(Bytes header, Record& record) const {
  ByteReader reader(header, order_);
  const auto [type, misc, size] = RecordHeader::read(reader);
  const bool is_simpleperf = type >= kFirstSimpleperfRecord && type < kSimpleperfRecordLimit;
  if (type == 0 || (type >= kToolRecordLimit && !is_simpleperf)) throw FormatError("what follows is not a record");
  const size_t whole = is_simpleperf ? size_t{misc} << 16 | size : size;
  if (whole < kRecordHeaderSize) throw FormatError("a record claims a size of {} bytes", whole);
  record = {.type = type, .offset = offset_};
  return whole;
}

bool RecordStream::next_stored(Record& record) {
  offset_ = next_offset_;
  if (offset_ >= end_) return false;
  input_.seek(offset_);
  const uint64_t left = std::min(end_, std::max(input_.size(), offset_)) - offset_;
  if (left < kRecordHeaderSize) throw FormatError("the records end early");
  const size_t size = size_of(input_.peek(kRecordHeaderSize), record);
  if (size > left) throw FormatError("the data ends {} bytes into a record of {}", left, size);
  record.bytes = input_.read(size);
  next_offset_ += size;
  if (record.type == kTracingData || record.type == kTrace) {
    ByteReader body = ByteReader(record.bytes, order_).at(kRecordHeaderSize);
    record.attachment_offset = next_offset_;
    record.attachment_size = record.type == kTrace ? body.u64() : body.u32();
    if (record.attachment_size > left - size) throw FormatError("the data ends inside a trace");
    next_offset_ += record.attachment_size;
  }
  return true;
}

bool RecordStream::next_expanded(Record& record) {
  while (true) {
    const Bytes ready = Bytes(expanded_).subspan(expanded_start_, expanded_end_ - expanded_start_);
    if (ready.size() >= kRecordHeaderSize) {
      const size_t size = size_of(ready, record);
      if (size > kExpandedSize) throw FormatError("a compressed record claims a size of {} bytes", size);
      if (size <= ready.size()) {
        record.bytes = ready.first(size);
        expanded_start_ += size;
        return true;
      }
    }
    if (!may_expand_) return false;
    // A record may straddle two compressed ones, which all continue one stream.
    std::memmove(expanded_.data(), ready.data(), ready.size());
    ZSTD_inBuffer from{packed_.data(), packed_.size(), packed_used_};
    ZSTD_outBuffer to{expanded_.data(), expanded_.size(), ready.size()};
    const size_t status = ZSTD_decompressStream(zstd_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) throw FormatError("its zstd stream is broken ({})", ZSTD_getErrorName(status));
    kLimit.check(std::min(next_offset_, input_.stored_size()), expanded_in_all_ += to.pos - ready.size());
    packed_used_ = from.pos;
    expanded_start_ = 0;
    expanded_end_ = to.pos;
    may_expand_ = from.pos < from.size || to.pos == to.size;
  }
}

bool RecordStream::next(Record& record) {
  joined_.clear();
  while (true) {
    if (!(zstd_ && next_expanded(record)) && !next_stored(record)) {
      if (expanded_start_ < expanded_end_ || !joined_.empty()) throw FormatError("the last record is cut short");
      return false;
    }
    ByteReader body = ByteReader(record.bytes, order_).at(kRecordHeaderSize);
    if (record.type == kCompressed || record.type == kCompressed2) {
      if (!zstd_) zstd_.reset(ZSTD_createDCtx());
      if (!zstd_) throw std::bad_alloc();
      const Bytes packed = record.type == kCompressed ? body.rest() : body.bytes(body.u64());
      packed_.assign(packed.begin(), packed.end());
      packed_used_ = 0;
      may_expand_ = true;
      expanded_.resize(kExpandedSize);
    } else if (record.type == kSplit) {
      const Bytes part = body.rest();
      check_count(joined_.size() + part.size(), kLongestJoined, "bytes in a split record");
      joined_.insert(joined_.end(), part.begin(), part.end());
    } else {
      if (record.type != kSplitEnd) return true;
      size_of(joined_, record);
      record.bytes = joined_;
      return true;
    }
  }
}

}  // namespace stipple::perf_data
