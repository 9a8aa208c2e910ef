// Source and assembly for the viewer; web/listing.js reads the same fields in the same order. They carry no costs, as
// the page adds those up itself for whatever is selected.
#pragma once

#include <span>

#include "base/bytes.h"
#include "ui/annotation_page.h"

namespace stipple {

// `frames` are those of the page, which numbers them from 1.
ByteWriter encode_listings(const Profile& profile, std::span<const AnnotatedFunction> functions,
                           std::span<const FrameId> frames);

}  // namespace stipple
