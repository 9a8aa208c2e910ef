// The table of functions that Go's runtime keeps for its own tracebacks, and that stripping therefore leaves in place.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/bytes.h"
#include "binary/elf_file.h"

namespace stipple {

bool is_go_binary(const ElfFile& file);

class GoTable {
 public:
  struct Place {
    std::string_view name;
    LinkAddress start;
    int64_t frame_size = 0;  // How far the function has lowered the stack pointer here.
    bool outermost = false;
    bool switches_stacks = false;
  };

  // It is empty unless Go 1.18 or later made the file.
  explicit GoTable(const ElfFile& file);

  // Nothing for C code, for padding, and where the table is damaged.
  std::optional<Place> find(LinkAddress address) const;

 private:
  bool adopt(const ElfFile& file, ByteReader module);
  std::optional<Place> read_place(LinkAddress address) const;

  LinkAddress text_;
  uint64_t count_ = 0;
  uint8_t instruction_size_ = 1;
  size_t flags_offset_ = 0;
  ByteReader names_;
  ByteReader values_;
  ByteReader functions_;
};

}  // namespace stipple
