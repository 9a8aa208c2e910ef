#pragma once

#include <optional>

#include "base/input.h"
#include "formats/perf_data/description.h"
#include "formats/perf_data/event_table.h"
#include "model/quality.h"

namespace stipple::perf_data {

bool has_magic(Bytes head);

// The start of a file. That of a pipe says only its byte order, and its records reach to the end.
class FileHeader {
 public:
  // Throws FormatError.
  explicit FileHeader(Input& input);

  std::endian order() const { return order_; }
  uint64_t data_start() const { return data_.offset; }
  // Nothing for a pipe, and where the recorder did not live to write it.
  std::optional<uint64_t> data_end() const;
  bool is_unfinished() const { return !is_pipe_ && data_.size == 0; }

  // Throws FormatError.
  void read_attributes(EventTable& events, Description& description);
  // The samples are of use without them, so damage is only noted.
  void read_features(Description& description, Quality& quality);

 private:
  struct Section {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  // Valid until the next read.
  ByteReader read(Section section);

  Input& input_;
  std::endian order_ = std::endian::little;
  bool is_pipe_ = false;
  uint64_t entry_size_ = 0;
  Section attributes_;
  Section data_;
  Section event_types_;
  std::vector<uint64_t> features_;
};

}  // namespace stipple::perf_data
