#pragma once

#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "binary/address_slices.h"
#include "binary/elf_file.h"

namespace stipple {

// Where functions start according to .eh_frame, which stripping leaves in place. libdw does not tell.
class FunctionIndex {
 public:
  struct Entry {
    LinkAddress start;
    LinkAddress description;  // Of the function's FDE.
  };

  explicit FunctionIndex(const ElfFile& file);

  // The last function that starts at or before `address`.
  std::optional<Entry> entry_before(LinkAddress address) const;

 private:
  void scan(const ElfFile& file);
  Entry entry(uint32_t number) const;

  // The linker's sorted table in .eh_frame_hdr, whose entries are relative to `base_`.
  ByteReader table_;
  LinkAddress base_;
  // For a file without that table, as static programs are.
  std::vector<Entry> entries_;
  AddressSlices slices_;
};

}  // namespace stipple
