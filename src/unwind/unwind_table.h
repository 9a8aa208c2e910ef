#pragma once

#include <optional>

#include "binary/binary.h"
#include "binary/go_table.h"
#include "unwind/architecture.h"
#include "unwind/call_frame_info.h"
#include "unwind/function_index.h"
#include "unwind/plain_rules.h"
#include "unwind/rule.h"

namespace stipple {

// The rule for code that keeps a frame pointer, and of which nothing else is known.
Rule frame_pointer_rule(const Architecture& architecture);

// The rules of one binary, from the best evidence there is: its unwind tables, then its instructions, then a frame
// pointer. It caches nothing. With `in_call`, `address` is the last byte of a call instruction.
class UnwindTable {
 public:
  UnwindTable(Binary& binary, const Architecture& architecture);

  Rule rule_at(LinkAddress address, bool in_call);
  std::optional<FrameRules> frame_rules_at(LinkAddress address, bool in_call);
  // The start of the function at `address`, if .eh_frame covers it.
  std::optional<LinkAddress> function_start(LinkAddress address);
  // False if the code before `address` is known not to be a call.
  bool may_follow_call(LinkAddress address) const;

 private:
  Rule infer_rule(LinkAddress address, bool in_call);
  bool is_in_sigreturn(LinkAddress address, bool in_call) const;
  bool is_context_start(LinkAddress return_address) const;
  bool is_entry_code(LinkAddress address, const std::optional<Symbol>& symbol);

  Binary& binary_;
  const Architecture& architecture_;
  CallFrameInfo tables_;
  FunctionIndex functions_;
  PlainRules plain_;
  GoTable go_{binary_.file()};
  // The last address with a plain rule, and the start of its function, which is asked for next.
  std::optional<std::pair<LinkAddress, LinkAddress>> last_plain_;
};

}  // namespace stipple
