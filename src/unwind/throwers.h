// The few functions of a language's runtime that take an exception to its handler.
//
// In its last steps, a thrower writes the handler's registers over those that it has saved, its return address too.
// That is then the address of some call further up the stack, and would pass for the caller. Only the call's target
// shows that it is not.
#pragma once

#include <string_view>

#include "binary/binary.h"

namespace stipple {

bool is_thrower(std::string_view name);

// For an address behind a call: false if that is known to call something else. It is known on x86-64 alone.
bool may_call_thrower(Binary& binary, LinkAddress return_address);

}  // namespace stipple
