#pragma once

#include <functional>
#include <string>

#include "base/input.h"
#include "cli/flags.h"

namespace stipple {

// The file of raw records that `stipple decode` reads, and the flags that all its sources share.
class DumpInput {
 public:
  // Reads one record, of at least one byte, from a reader that stands at `offset` in the file.
  using RecordReader = std::function<void(uint64_t offset, ByteReader& reader)>;

  void declare(Flags& flags);

  bool json() const { return json_; }
  // The whole file, with a line feed for each carriage return that ends a line alone.
  std::string text() const;
  // A FormatError gets the file's name and the record's offset.
  void for_each_record(const RecordReader& read) const;

 private:
  Input open() const;

  std::string path_;
  bool hexadecimal_ = false;
  bool json_ = false;
  uint64_t skipped_ = 0;
};

}  // namespace stipple
