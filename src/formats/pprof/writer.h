#pragma once

#include "formats/exporter.h"

namespace stipple {

// A gzipped profile.proto with every event, and with threads as labels.
extern const Writer pprof_writer;

}  // namespace stipple
