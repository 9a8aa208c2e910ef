#pragma once

#include "formats/exporter.h"

namespace stipple {

// One JSON object on a line for each sample, with the columns of the CSV.
extern const Writer jsonl_writer;

}  // namespace stipple
