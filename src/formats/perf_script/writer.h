#pragma once

#include "formats/exporter.h"

namespace stipple {

// Every sample, as `perf script --ns -F +pid,+srcline` prints it.
extern const Writer perf_script_writer;

}  // namespace stipple
