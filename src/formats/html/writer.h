#pragma once

#include "formats/exporter.h"

namespace stipple {

// The viewer and one profile, as a single page that works offline. This layer reads no source and
// no instructions; cli/viewed_profile.h makes the page that has them.
extern const Writer html_writer;

}  // namespace stipple
