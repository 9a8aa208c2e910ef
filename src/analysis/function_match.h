// Finds the same function in profiles of different builds and runs.
//
// What always holds: no address decides a match, except between files with the same build id.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace stipple {

struct MatchedFunction {
  std::string name;
  std::string module;  // As the last profile that has the function calls it.
};

struct FunctionMatch {
  std::vector<MatchedFunction> functions;
  // For each profile and each of its functions, a place in `functions`.
  std::vector<std::vector<uint32_t>> numbers;
};

FunctionMatch match_functions(std::span<const Profile* const> profiles);

// `name` without what differs from build to build: the marks of a compiler's clones, hashes and addresses.
std::string lasting_name(std::string_view name);

}  // namespace stipple
