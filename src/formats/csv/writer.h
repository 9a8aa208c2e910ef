#pragma once

#include "formats/exporter.h"

namespace stipple {

// A header and one row for each sample, as RFC 4180 has it. No name can become a spreadsheet's formula.
extern const Writer csv_writer;

}  // namespace stipple
