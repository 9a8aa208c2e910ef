// The two files in which runtimes name the code that they generate: perf maps and jitdump. Each is read while it is
// being written, so its last entry may be incomplete, and then waits for the next call.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/file.h"

namespace stipple {

// Up to `size` bytes from `offset` on; fewer where the file ends or cannot be read.
std::vector<uint8_t> read_part(const Descriptor& file, uint64_t offset, size_t size);

struct JitEntry {
  RuntimeAddress start;
  uint64_t size = 0;
  std::string_view name;
  uint64_t code_offset = 0;                  // Where the file has a copy of the code; 0 if it has none.
  std::optional<RuntimeAddress> moved_from;  // If set, it is the code that was there, and has no name of its own.
};
using JitEntrySink = std::function<void(const JitEntry&)>;

// Lines of "START SIZE NAME", which say nothing of time.
class PerfMapReader {
 public:
  // Yields the lines that are new, or all if the file was written anew. False if any made no sense.
  bool read(const Descriptor& file, const JitEntrySink& sink);

 private:
  uint64_t position_ = 0;
  std::string last_line_;  // It ends at `position_`.
};

// See tools/perf/Documentation/jitdump-specification.txt in Linux.
class JitdumpReader {
 public:
  explicit JitdumpReader(Descriptor file) : file_(std::move(file)) {}

  const Descriptor& file() const { return file_; }
  // Takes note of what has been written since the last call.
  void look_again();
  // Yields the entries up to `time` on the monotonic clock, or all if the file goes by another clock. Throws
  // FormatError at damage.
  void read_until(uint64_t time, const JitEntrySink& sink);

 private:
  bool read_header();
  void read_record(uint32_t type, uint32_t size, const JitEntrySink& sink);

  Descriptor file_;
  uint64_t size_ = 0;
  uint64_t position_ = 0;
  uint64_t next_time_ = 0;  // Nothing is to be read before then.
  std::endian order_ = std::endian::little;
  bool timed_ = true;
};

}  // namespace stipple
