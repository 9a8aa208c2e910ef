#pragma once

#include <cstdint>
#include <span>

namespace stipple {

// After Stipple has sent a command SIGTERM: names the processes of its job that run on, if there are any.
void tell_survivors(std::span<const int32_t> pids);

}  // namespace stipple
