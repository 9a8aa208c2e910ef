#pragma once

#include "formats/exporter.h"

namespace stipple {

// The viewer and one profile, as a single page that works offline.
extern const Writer html_writer;

}  // namespace stipple
