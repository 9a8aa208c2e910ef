// A log says only where a file's code starts in memory. The rest is in the file.
#pragma once

#include <optional>
#include <string>

#include "binary/elf_file.h"

namespace stipple::pmclog {

struct Placement {
  LinkAddress anchor;   // What the logged start stands for.
  FileOffset offset;    // Of the anchor; 0 for the kernel and its modules, whose frames count from their start.
  uint64_t length = 0;  // From the anchor to the end of the code.
  LinkAddress entry;
  bool is_movable = false;
  std::string loader;  // Empty unless it is a dynamic program.
};

// The anchor of a program or library is the first page of its code. Nothing if it has none.
std::optional<Placement> place_program(const ElfFile& file);
// That of the kernel or a module is the first byte that is loaded.
Placement place_kernel_object(const ElfFile& file);

}  // namespace stipple::pmclog
