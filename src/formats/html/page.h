#pragma once

#include <span>

#include "base/bytes.h"
#include "base/output.h"

namespace stipple::html {

// Writes the files of web/ and what PageData made of one profile, or of an old and a new one, as a single page.
// The profiles go in as base64, so nothing in them can be taken for markup.
void write_page(std::span<const ByteWriter> profiles, Output& output);

}  // namespace stipple::html
