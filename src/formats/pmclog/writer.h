#pragma once

#include "formats/exporter.h"

namespace stipple {

// A log for `pmcstat -R`: version 10, 64-bit, little-endian.
extern const Writer pmclog_writer;

}  // namespace stipple
