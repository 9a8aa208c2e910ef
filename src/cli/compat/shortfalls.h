#pragma once

#include "model/quality.h"

namespace stipple::compat {

// The older tools' shapes have no room for a verdict, so what a profile lost or lacks is told on standard error.
void tell_shortfalls(const Quality& quality);

}  // namespace stipple::compat
