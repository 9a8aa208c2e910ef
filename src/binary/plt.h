#pragma once

#include <optional>
#include <string>

#include "binary/elf_file.h"

namespace stipple {

struct PltStub {
  std::string name;  // As "strlen@plt", or the section's name if the stub's target has none.
  LinkAddress start;
};

// The procedure linkage table that holds `address`; null if none does.
const ElfSection* find_plt_section(const ElfFile& file, LinkAddress address);

// The stub of a procedure linkage table at `address`, if there is one. Symbol tables do not list these.
std::optional<PltStub> find_plt_stub(const ElfFile& file, LinkAddress address);

}  // namespace stipple
