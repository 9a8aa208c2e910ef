// Runtimes put a function's place into its name: "hot /srv/app.js:2:13" in V8, "py::hot:/srv/app.py" in Python. An edit
// above it or another checkout changes that name, and yet only the place tells namesakes apart.
//
// Where namesakes cannot be paired they share a name: their sum hides little, but a wrong pair looks like a regression.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace stipple {

// For each profile, its names that hold a place, each with a name that the function has in all of the profiles.
using ScriptNames = std::vector<std::map<std::string_view, std::string>>;
ScriptNames common_script_names(std::span<const Profile* const> profiles);

}  // namespace stipple
