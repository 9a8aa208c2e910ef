#pragma once

#include <functional>
#include <span>

#include "capture/ring.h"

namespace stipple {

// Takes records from all rings in time order. `take` sees each at the front of its ring, and returns false to leave it
// there and stop. The caller releases their room.
//
// A record is only taken when none that it could depend on is still to come: a sample never overtakes the record that
// maps its code. So the very latest records stay for the next call, unless `writers_stopped`.
void merge_rings(std::span<Ring> rings, bool writers_stopped, const std::function<bool(const Ring&)>& take);

}  // namespace stipple
