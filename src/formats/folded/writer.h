#pragma once

#include "formats/exporter.h"

namespace stipple {

// One line for each distinct stack, in order: "thread name;root;...;leaf count".
extern const Writer folded_writer;

}  // namespace stipple
