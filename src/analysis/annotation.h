// One event's samples, laid over a function's instructions and lines.
//
// What always holds: each sample that was taken in the function is on one instruction or in `without_address`, and on
// one line or in `without_line`. Recursion counts once in each total.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/code_costs.h"
#include "model/function_code.h"

namespace stipple {

using LineCosts = std::map<uint32_t, CodeCost>;

struct Annotation {
  CodeCost whole;
  std::vector<CodeCost> instructions;  // Beside FunctionCode::instructions.
  // By instruction: the functions that were sampled below it, the heaviest first.
  std::map<size_t, std::vector<FunctionId>> callees;
  std::map<std::string, LineCosts> files;  // Every line that has code or samples.
  CodeCost without_address;
  CodeCost without_line;
  uint64_t misaligned_samples = 0;  // Taken inside an instruction, and not at its start.
};

Annotation annotate(const Profile& profile, std::span<const CodeHit> hits, const FunctionCode& code);

}  // namespace stipple
