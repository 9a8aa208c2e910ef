#pragma once

#include <cstdint>
#include <optional>

#include "unwind/return_search.h"

namespace stipple::x86 {

// How far above the stack pointer the function at `start` has its frame pointer when it gets to `next`. Nothing if
// that can vary, as with alloca(), or if its instructions cannot be followed that far.
std::optional<uint64_t> frame_pointer_height(const CodeView& code, LinkAddress start, LinkAddress next);

}  // namespace stipple::x86
