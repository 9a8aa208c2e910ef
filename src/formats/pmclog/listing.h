#pragma once

#include "base/output.h"
#include "formats/reader.h"

namespace stipple::pmclog {

// Prints a line for each record of a log, in the order of the file, as `pmcstat -R` does. At damage it throws, once all
// before that is printed. `profile` only takes notes.
void list_records(Input& input, const ReadOptions& options, Profile& profile, Output& output);

}  // namespace stipple::pmclog
