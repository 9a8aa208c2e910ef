// What `stipple archive` stores beside the samples, so that functions can be annotated without their binaries.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "model/function_code.h"

namespace stipple {

struct CodeArchive {
  // A function's module, start and name.
  using FunctionKey = std::tuple<ModuleId, uint64_t, std::string>;

  struct Listing {
    FunctionCode code;
    std::vector<std::string> intel;  // Each instruction in Intel's syntax; empty where that is the same.
  };

  static FunctionKey key_of(const Function& function) { return {function.module, function.start.value, function.name}; }

  bool present = false;  // Whether the profile was archived, with however little code.
  std::map<FunctionKey, Listing> functions;
  // By the module that was compiled from it and the path that it had then. Modules may share a text.
  std::map<std::pair<ModuleId, std::string>, std::shared_ptr<const SourceText>> sources;
};

}  // namespace stipple
