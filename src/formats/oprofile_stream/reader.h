#pragma once

#include "formats/reader.h"

namespace stipple {

// What OProfile's daemon read from the kernel's `buffer` file, saved as it came.
extern const Reader oprofile_stream_reader;

}  // namespace stipple
