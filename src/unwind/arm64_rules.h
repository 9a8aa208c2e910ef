// Works out rules for arm64 code from its instructions.
//
// Tables leave out more here than on x86-64: the kernel's vDSO has none, nor has the PLT, and LLVM up to version 14
// describes only a function's body. A frame pointer is no substitute, for a leaf's caller is in the link register.
#pragma once

#include <functional>
#include <optional>

#include "base/address.h"
#include "base/bytes.h"
#include "binary/binary.h"
#include "unwind/rule.h"

namespace stipple::arm64 {

struct CodeView {
  std::function<Bytes(LinkAddress)> from;    // The code that starts at an address.
  std::function<bool(LinkAddress)> is_stub;  // Whether it is in a PLT.
};

// In both searches `next` is the instruction that runs next; with `after_call`, it is a return address.

// Follows the code on to a return. All paths must agree on the frame, so the first one found is enough.
std::optional<Rule> search_return(const CodeView& code, LinkAddress next, bool after_call);
// Follows a function from its start, for code that never returns.
std::optional<Rule> search_from_start(const CodeView& code, LinkAddress start, LinkAddress next, bool after_call);

using Tables = std::function<std::optional<Rule>(LinkAddress)>;
// The best rule for `address`, which is an instruction's first byte or a call's last, given the binary's tables.
std::optional<Rule> complete_rule(Binary& binary, LinkAddress address, const Tables& tables);

}  // namespace stipple::arm64
