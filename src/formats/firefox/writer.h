#pragma once

#include "formats/exporter.h"

namespace stipple {

// The Firefox Profiler's processed format, with a track for each thread and event.
extern const Writer firefox_writer;

}  // namespace stipple
