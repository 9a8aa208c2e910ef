#pragma once

#include "base/bytes.h"

namespace stipple {

// A mapped file may be truncated by anyone who can write it, and reading past its new end raises SIGBUS. From this
// call on, such a page reads as zeros. It is for a program to decide, so the library never calls it.
void survive_missing_pages();

// Reads the last of `bytes`, and returns whether that was the first read of a missing page.
bool end_went_missing(Bytes bytes);

}  // namespace stipple
