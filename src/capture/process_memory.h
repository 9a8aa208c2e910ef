// The memory of another process, as far as this one may trace it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

namespace stipple {

// Returns how many bytes there were before the first page that is not mapped, or -1 with errno set if there were none.
ssize_t read_process_memory(int32_t tid, uint64_t address, std::span<uint8_t> out);

// Reads a byte of each page of a stack window from `start` on. That maps the shared zero page where none was, which
// costs the process no memory.
void touch_stack_pages(int32_t tid, uint64_t start);

}  // namespace stipple
