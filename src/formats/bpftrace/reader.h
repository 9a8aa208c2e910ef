#pragma once

#include "formats/reader.h"

namespace stipple {

// What bpftrace prints for a map whose key holds kstack, ustack or both.
extern const Reader bpftrace_reader;

}  // namespace stipple
