#pragma once

#include <vector>

#include "binary/elf_file.h"
#include "binary/kernel_symbols.h"

namespace stipple {

// The code symbols of a kernel's or a module's ELF file, whose byte at `offset` was loaded at `start`.
// Those of an executable, or of a file that `is_linked_in_place`, keep their link addresses. Of a relocatable module
// only .text has a known place, which is `start`.
std::vector<KernelSymbolLine> kernel_image_symbols(const ElfFile& file, RuntimeAddress start, FileOffset offset,
                                                   bool is_linked_in_place);

}  // namespace stipple
