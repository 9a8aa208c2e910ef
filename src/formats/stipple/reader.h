#pragma once

#include "formats/reader.h"

namespace stipple {

extern const Reader stipple_reader;

}  // namespace stipple
