#pragma once

#include <memory>

#include "binary/elf_file.h"

namespace stipple {

// The ELF file that Fedora and others keep, compressed with xz, in a stripped binary's .gnu_debugdata. It has the
// function symbols that .dynsym lacks. Null if there is none, or it cannot be read.
std::unique_ptr<ElfFile> mini_debug_info(const ElfFile& binary);

}  // namespace stipple
