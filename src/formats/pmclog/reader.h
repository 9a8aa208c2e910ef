#pragma once

#include "formats/reader.h"

namespace stipple {

// The logs of FreeBSD's hwpmc, as `pmcstat -O` writes them.
extern const Reader pmclog_reader;

}  // namespace stipple
