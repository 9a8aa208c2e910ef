#pragma once

#include "formats/reader.h"

namespace stipple {

// What DTrace prints for an aggregation whose key holds stack(), ustack() or both.
extern const Reader dtrace_reader;

}  // namespace stipple
