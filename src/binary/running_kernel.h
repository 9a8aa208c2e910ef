#pragma once

#include <memory>

#include "binary/elf_file.h"
#include "binary/kernel_symbols.h"

namespace stipple {

// The running kernel's symbols; empty if this user may not see them. The kernel takes long to print its list, so the
// table is kept in the user's cache directory, private to them, until the next boot or a change of modules.
KernelSymbols running_kernel_symbols();

// The running kernel's vDSO for processes like this one, or null.
std::unique_ptr<ElfFile> running_kernel_vdso();

}  // namespace stipple
