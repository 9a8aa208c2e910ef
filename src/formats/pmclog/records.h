// Takes records apart. How depends on the log's version, its byte order and the size of its addresses. The first two
// follow from the first record. The last is written nowhere, and shows only in some records.
#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "formats/pmclog/format.h"

namespace stipple::pmclog {

struct Layout {
  std::endian order = std::endian::little;
  size_t header_size = kHeaderSize;
  uint32_t version = 0;
  size_t word_size = 8;

  bool is_old() const { return header_size == kOldHeaderSize; }
  uint32_t major() const { return version >> 24; }
};

// Any record. Each type sets the fields that it has, and the views point into its bytes.
struct Record {
  Type type = Type::kUnknown;
  uint64_t clock = 0;  // Cycles or, with the old header, nanoseconds since 1970.
  int32_t pid = -1;
  int32_t tid = -1;
  int32_t child_pid = -1;
  uint32_t counter = 0;  // The id that an allocation binds to an event.
  uint32_t event = 0;    // Or, of kInitialize, the kind of CPU.
  uint32_t flags = 0;
  std::optional<uint32_t> cpu;
  // A count, the events per sample of an allocation, or the cycles per second of kInitialize; 0 if unknown.
  uint64_t value = 0;
  uint64_t date = 0;      // Nanoseconds since 1970.
  std::string_view text;  // A path, a name or the CPU's id.
  uint64_t start = 0;
  uint64_t end = 0;
  // Of an exec: before version 10 the first, and from then on the others.
  uint64_t entry = 0;
  uint64_t loader_base = 0;
  uint64_t program_base = 0;
  // Of a sample, as words for read_address().
  ByteReader addresses;
  ByteReader ibs_fetch;
  ByteReader ibs_op;
};

// Nothing unless `head` starts as a log does. The word size is left at 8.
std::optional<Layout> layout_of(Bytes head);
// The word size, if this record shows it.
std::optional<size_t> word_size_of(Bytes record, const Layout& layout);

// Only the type and the clock.
Record decode_header(Bytes record, const Layout& layout);
// Throws FormatError if the record is too short for its type.
Record decode(Bytes record, const Layout& layout);
uint64_t read_address(ByteReader& reader, size_t word_size);

}  // namespace stipple::pmclog
