#pragma once

#include "formats/reader.h"

namespace stipple {

// The trees of callers that the -G flag of pmcstat writes on FreeBSD.
extern const Reader pmcstat_graph_reader;

}  // namespace stipple
