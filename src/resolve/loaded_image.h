#pragma once

#include <memory>

#include "resolve/host.h"

namespace stipple {

// Rebuilds a 64-bit binary from the memory of a process that still has it mapped at `range`. That is all that an
// ordinary user can get of a deleted library. It has the code, the unwind tables, the build id and the exported
// functions. Null if the process has gone or may not be read.
std::unique_ptr<ElfFile> read_loaded_image(const MappedFile& file, const MappedRange& range);
// A vDSO is mapped whole.
std::unique_ptr<ElfFile> read_vdso(const MappedRange& range);

}  // namespace stipple
