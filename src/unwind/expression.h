#pragma once

#include <optional>

#include "unwind/architecture.h"
#include "unwind/rule.h"
#include "unwind/stack_copy.h"

namespace stipple {

struct Location {
  uint64_t number = 0;
  bool is_value = false;  // Otherwise it is the address of the value.
};

// Runs a DWARF expression. Yields nothing if it is malformed, or needs a register or memory that is not at hand.
std::optional<Location> evaluate(const Expression& expression, const Architecture& architecture,
                                 const Registers& registers, uint64_t cfa, StackCopy& stack);

}  // namespace stipple
