// The outer layer of a .stipple file: a header, then checksummed blocks of columns. docs/file-format.md specifies it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/input.h"
#include "base/output.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace stipple {

constexpr std::string_view kStippleMagic{"\x89STIPPLE", 8};
constexpr uint32_t kStippleVersion = 1;

enum class BlockKind : uint16_t {
  kUnreadable = 0,  // Stands for a block whose codec is unknown.
  kOrigin = 1,
  kQuality = 2,
  kEvents = 3,
  kThreads = 4,
  kModules = 5,
  kFunctions = 6,
  kFrames = 7,
  kStacks = 8,
  kSamples = 9,
  kEnd = 10,
  kArchived = 11,
  kCode = 12,
  kSource = 13,
};

class BlockWriter {
 public:
  // Writes the file's header.
  explicit BlockWriter(Output& output);

  void write(BlockKind kind, uint64_t rows, std::span<const ByteWriter> columns);

 private:
  struct Closer {
    void operator()(ZSTD_CCtx_s* context) const;
  };

  void compress(Bytes bytes, bool flush);

  Output& output_;
  std::unique_ptr<ZSTD_CCtx_s, Closer> context_;
  std::vector<uint8_t> stored_;
};

// Valid until the next block is read.
struct Block {
  BlockKind kind{};
  Bytes contents;
};

// The rows and columns in a block's contents. Columns beyond those that a reader knows are passed over.
class Columns {
 public:
  explicit Columns(Bytes contents) : reader_(contents), rows_(reader_.varint()) {}

  uint64_t rows() const { return rows_; }
  bool has_more() const { return !reader_.empty(); }
  template <size_t kCount>
  std::array<ByteReader, kCount> take() {
    std::array<ByteReader, kCount> columns;
    for (ByteReader& column : columns) column = reader_.part(reader_.varint());
    return columns;
  }

 private:
  ByteReader reader_;
  uint64_t rows_;
};

class BlockReader {
 public:
  // Checks the file's header.
  explicit BlockReader(Input& input);

  // Throws FormatError if the block is cut short or its checksum is wrong.
  Block next();

 private:
  struct Closer {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  Input& input_;
  std::unique_ptr<ZSTD_DCtx_s, Closer> context_;
  std::vector<uint8_t> contents_;
};

}  // namespace stipple
