#pragma once

#include <string>

#include "record/recorder.h"

namespace stipple {

// Prints what a recording would open: here or, unless `sysfs` is empty, as root on the machine that it was copied from.
void print_dry_run(const RecordOptions& options, const std::string& sysfs);

}  // namespace stipple
