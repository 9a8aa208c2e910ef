#pragma once

#include "base/input.h"
#include "model/quality.h"

namespace stipple {

bool is_gzipped(Input& input);
// Expands `input` into an unnamed temporary file, as far as it is sound. Damage is noted in `quality`.
Input gunzip(Input& input, Quality& quality);

}  // namespace stipple
