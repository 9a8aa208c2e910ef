#pragma once

#include "formats/reader.h"

namespace stipple {

// The trees of sample files that operf and OProfile's daemon write.
extern const Reader oprofile_tree_reader;

}  // namespace stipple
