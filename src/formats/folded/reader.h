#pragma once

#include "formats/reader.h"

namespace stipple {

// Lines of "root;...;leaf count". Nothing marks a thread name, so it is read as the outermost frame.
extern const Reader folded_reader;

}  // namespace stipple
