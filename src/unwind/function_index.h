#pragma once

#include <optional>
#include <vector>

#include "binary/elf_file.h"

namespace stipple {

// Where functions start according to .eh_frame, which stripping leaves in place. libdw does not tell.
class FunctionIndex {
 public:
  explicit FunctionIndex(const ElfFile& file);

  // The start of the last function that starts at or before `address`.
  std::optional<LinkAddress> start_before(LinkAddress address) const;

 private:
  void scan(const ElfFile& file);

  // The linker's sorted table in .eh_frame_hdr, whose entries are relative to `base_`.
  ByteReader table_;
  LinkAddress base_;
  // For a file without that table, as static programs are.
  std::vector<LinkAddress> starts_;
};

}  // namespace stipple
