#pragma once

#include "formats/exporter.h"

namespace stipple {

// A flame graph in one file. It is a plain picture where scripts do not run, and zooms and searches where they do.
extern const Writer svg_writer;

}  // namespace stipple
