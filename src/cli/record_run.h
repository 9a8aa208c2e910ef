// `stipple record`, for the older tools' commands that are built on it.
#pragma once

#include <functional>

#include "cli/flags.h"

namespace stipple {

// `on_start` is called once sampling is on and the command runs, before the file is made.
int run_record(Arguments arguments, const std::function<void()>& on_start);

}  // namespace stipple
