#pragma once

#include "formats/reader.h"

namespace stipple {

// What `perf script` prints, with its default fields or most choices of -F.
extern const Reader perf_script_reader;

}  // namespace stipple
