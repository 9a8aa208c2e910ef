#pragma once

#include "base/output.h"
#include "pmu/counts.h"

namespace stipple {

void print_counts(const CountedRuns& counted, Output& output, size_t width);
// Scripts depend on its fields, so they are only ever added to. docs/counting.md lists them.
void print_counts_json(const CountedRuns& counted, Output& output);

}  // namespace stipple
