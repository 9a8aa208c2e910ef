#pragma once

#include "formats/reader.h"

namespace stipple {

// The CPU profiles of gperftools, which are the older format of pprof.
extern const Reader gperftools_reader;

}  // namespace stipple
