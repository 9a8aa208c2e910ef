#pragma once

#include "formats/exporter.h"

namespace stipple {

// The call graph as Callgrind writes it, for KCachegrind and callgrind_annotate, with a column for each event.
extern const Writer callgrind_writer;

}  // namespace stipple
