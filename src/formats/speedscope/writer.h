#pragma once

#include "formats/exporter.h"

namespace stipple {

// speedscope's own JSON: for each event a view of all threads, then one for each thread in the order of its samples.
extern const Writer speedscope_writer;

}  // namespace stipple
