// With split DWARF a program keeps only the lines and a skeleton of each unit. The unit's entries are in a .dwo file,
// or in a .dwp package of such files.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <vector>

#include "binary/dwarf_file.h"
#include "binary/unit_scopes.h"

namespace stipple {

// The .dwo file that `unit` names; null if it is no skeleton.
const char* split_file_name(Dwarf_Die& unit);

class SplitUnit {
 public:
  // The unit of `skeleton`, which is one of `program`'s, if `container` holds it. Both must outlive the result.
  static std::unique_ptr<SplitUnit> find(Dwarf_Die& skeleton, DebugSections& program, DebugSections& container);

  Dwarf_Die root() const { return root_; }
  // As UnitScopes needs it: libdw does not know the skeleton, whose address these lists count from.
  void read_ranges(Dwarf_Die& entry, std::vector<CodeRange>& ranges) const;

 private:
  SplitUnit(const ElfFile& like, const DwarfFile::Sections& sections);

  DwarfFile file_;
  ByteReader old_lists_;  // DWARF 4's.
  ByteReader lists_;
  Dwarf_Die root_{};
  Dwarf_Addr base_ = 0;
  Dwarf_Half version_ = 0;
  uint8_t address_size_ = 8;
  uint8_t offset_size_ = 4;
};

}  // namespace stipple
