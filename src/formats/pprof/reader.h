#pragma once

#include "formats/reader.h"

namespace stipple {

// The protocol buffer that pprof, Go and most continuous profilers write.
extern const Reader pprof_reader;

}  // namespace stipple
