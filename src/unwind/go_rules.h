#pragma once

#include <optional>

#include "binary/go_table.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"

namespace stipple {

// The rule from Go's own table, which unlike its .debug_frame knows where a stack begins and where it is left for
// another. Nothing if it does not tell; on other machines than x86-64, it tells only of the beginnings.
std::optional<Rule> go_rule_at(const GoTable& table, const Architecture& architecture, LinkAddress address,
                               bool in_call);

}  // namespace stipple
