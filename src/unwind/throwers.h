// The few functions of libgcc that take an exception to its handler.
//
// In its last steps, a thrower writes the handler's registers over those that it has saved, its return address too.
// That is then the address of some call further up the stack, and would pass for the caller.
#pragma once

#include <string_view>

#include "binary/elf_file.h"

namespace stipple {

bool is_thrower(std::string_view name);

// Whether a thrower that goes on at `next` is in those last steps. It is known on x86-64 alone.
bool is_landing(const ElfFile& file, LinkAddress next);

}  // namespace stipple
