#pragma once

#include "formats/exporter.h"

namespace stipple {

// A perf.data file, uncompressed, with stacks as call chains.
extern const Writer perf_export_writer;

}  // namespace stipple
