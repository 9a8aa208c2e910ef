// The verdict as every report's JSON has it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ui/report.h"

namespace stipple {

nlohmann::ordered_json verdict_json(const Summary& summary);

}  // namespace stipple
