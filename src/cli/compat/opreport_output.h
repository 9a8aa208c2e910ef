// opreport's shapes. Each takes an input that has been read.
#pragma once

#include "base/output.h"
#include "cli/compat/opreport_symbols.h"

namespace stipple::compat {

// The programs, each with its images.
void print_images(const OprofileInput& input, const OpreportOptions& options, Output& output);
// The symbols, with their addresses or their calls if the options ask for those.
void print_symbols(const OprofileInput& input, const OpreportOptions& options, Output& output);
// The symbols of `second`, with how their shares have changed since `first`.
void print_difference(const OprofileInput& first, const OprofileInput& second, const OpreportOptions& options,
                      Output& output);
void print_xml(const OprofileInput& input, const OpreportOptions& options, Output& output);

}  // namespace stipple::compat
