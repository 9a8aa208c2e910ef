// Finds the rule for x86-64 code that no unwind table covers, by following its instructions to a return.
//
// Every binary has such code: the start-up and shut-down stubs that the toolchain adds, the tail of clone(), and the
// PLT as lld and mold write it. All paths to a return must agree on the frame's size, so the first one found is enough.
#pragma once

#include <functional>
#include <optional>

#include "base/address.h"
#include "base/bytes.h"
#include "unwind/rule.h"

namespace stipple::x86 {

struct CodeView {
  std::function<Bytes(LinkAddress)> from;  // The code that starts at an address.
  LinkAddress resolver_slot;               // Where the PLT finds the loader's lazy resolver.
};

// `next` is the instruction that runs next; with `after_call`, it is a return address.
std::optional<Rule> search_return(const CodeView& code, LinkAddress next, bool after_call);

// For a function that need not return: follows it from `start` to `next` instead.
std::optional<Rule> search_from_start(const CodeView& code, LinkAddress start, LinkAddress next);
// The same at a return address, in a function whose start is not known but near.
std::optional<Rule> search_from_prologue(const CodeView& code, LinkAddress next);

// For generated code that was interrupted at `next`. `framed` is its rule wherever it calls; this finds out whether it
// has yet to build that frame, or has taken it down.
Rule search_frame(const CodeView& code, LinkAddress next, const Rule& framed);

// Whether the generated function at `start` begins by making a frame without pointing the frame pointer at it.
bool lacks_frame_pointer(const CodeView& code, LinkAddress start);

// Whether the function at `start` has set up a frame pointer by the time it gets to `address`.
bool has_frame_pointer(const CodeView& code, LinkAddress start, LinkAddress address);

}  // namespace stipple::x86
