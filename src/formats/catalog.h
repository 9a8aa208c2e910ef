// Every format that Stipple reads or writes.
#pragma once

#include <span>

#include "formats/exporter.h"
#include "formats/reader.h"

namespace stipple {

std::span<const Reader* const> all_readers();
std::span<const Writer* const> all_writers();

}  // namespace stipple
