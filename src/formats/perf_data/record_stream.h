#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/input.h"
#include "capture/record_layout.h"

struct ZSTD_DCtx_s;

namespace stipple::perf_data {

struct Record {
  uint32_t type = 0;
  Bytes bytes;          // With the header.
  uint64_t offset = 0;  // In the file; for a compressed record, that of the one which completed it.
  // Tracing data and traces follow their record.
  uint64_t attachment_offset = 0;
  uint64_t attachment_size = 0;
};

// The records of one file in the order in which they were written, with compression and splitting undone.
class RecordStream {
 public:
  // Without an `end`, the records reach to the end of the file.
  RecordStream(Input& input, std::endian order, uint64_t start, std::optional<uint64_t> end);

  // False at the end. The bytes are valid until `input` is next used. Throws FormatError at damage, which is at
  // offset(), and nothing after it can be read.
  bool next(Record& record);
  uint64_t offset() const { return offset_; }
  Input& input() { return input_; }

 private:
  bool next_stored(Record& record);
  bool next_expanded(Record& record);
  // The size of the record with this header. Throws if it is none.
  size_t size_of(Bytes header, Record& record) const;

  Input& input_;
  std::endian order_;
  uint64_t offset_;
  uint64_t next_offset_;
  uint64_t end_;

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::vector<uint8_t> packed_;
  size_t packed_used_ = 0;
  uint64_t expanded_in_all_ = 0;
  bool may_expand_ = false;
  std::vector<uint8_t> expanded_;
  size_t expanded_start_ = 0;
  size_t expanded_end_ = 0;
  std::vector<uint8_t> joined_;
};

}  // namespace stipple::perf_data
