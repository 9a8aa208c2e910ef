#include "unwind/unwind_table.h"

#include <dwarf.h>
#include <elf.h>

#include "unwind/go_rules.h"
#include "unwind/return_search.h"
#include "unwind/x86_instruction.h"

namespace stipple {
namespace {

// The longest entry code of the loaders of glibc and musl, with room to spare.
constexpr uint64_t kEntryCodeSize = 160;
// In musl's clone(): xor %ebp, %ebp; pop %rdi; call *%r9.
constexpr std::string_view kMuslThreadStart = "\x31\xed\x5f\x41\xff\xd1";

// The kernel's signal frame has a fixed layout.
FrameRules sigreturn_rules(const Architecture& architecture) {
  const auto at = [&](uint64_t offset) { return Expression{{DW_OP_bregx, architecture.stack_pointer, offset}}; };
  FrameRules rules{.cfa = at(0), .return_address = at(architecture.signal_pc_offset)};
  for (uint8_t number = 0; const uint16_t offset : architecture.signal_offsets) {
    rules.registers.emplace_back(number++, at(offset));
  }
  return rules;
}

// V8's own code generator made these functions. They build a frame only on the paths that need one, and most end in a
// jump, so only the way from their start tells whether they have it.
Rule v8_builtin_rule(const x86::CodeView& code, const Symbol& symbol, LinkAddress address, bool in_call,
                     const Rule& framed) {
  // These carry on in the frame of the function that jumped to them.
  const bool has_frame =
      symbol.name.starts_with("Builtins_BaselineLeave") || symbol.name.starts_with("Builtins_InterpreterEnter");
  if (const auto rule = has_frame ? std::nullopt : x86::search_from_start(code, symbol.start, address + in_call)) {
    return rule->kind == Rule::Kind::kFromFramePointer ? framed : *rule;
  }
  return in_call ? framed : x86::search_frame(code, address, framed);
}

}  // namespace

Rule frame_pointer_rule(const Architecture& architecture) {
  const int16_t word = architecture.word_size;
  return {2 * word, static_cast<int16_t>(-word), static_cast<int16_t>(-2 * word), Rule::Kind::kFromFramePointer, true};
}

UnwindTable::UnwindTable(Binary& binary, const Architecture& architecture)
    : binary_(binary),
      architecture_(architecture),
      tables_(binary, architecture),
      functions_(binary.file()),
      plain_(binary.file(), architecture) {}

Rule UnwindTable::rule_at(LinkAddress address, bool in_call) {
  // On arm64, clang's tables are exact only at calls, so elsewhere the instructions have a say first.
  const auto function =
      in_call || architecture_.machine != EM_AARCH64 ? functions_.entry_before(address) : std::nullopt;
  if (const auto rule = function ? plain_.rule_at(*function, address) : std::nullopt) {
    last_plain_ = {address, function->start};
    return *rule;
  }
  if (const auto rule = go_rule_at(go_, architecture_, address, in_call)) return *rule;
  if (const auto rule = tables_.rule_at(address)) return *rule;
  if (is_in_sigreturn(address, in_call)) return {.kind = Rule::Kind::kSignal};
  if (in_call && is_context_start(address + 1)) return {.kind = Rule::Kind::kContextStart};
  return infer_rule(address, in_call);
}

std::optional<FrameRules> UnwindTable::frame_rules_at(LinkAddress address, bool in_call) {
  // Go's .debug_frame does not say where the frame pointer is saved.
  if (architecture_.machine == EM_X86_64 && go_.find(address)) return std::nullopt;
  return is_in_sigreturn(address, in_call) ? sigreturn_rules(architecture_) : tables_.frame_rules_at(address);
}

bool UnwindTable::is_in_sigreturn(LinkAddress address, bool in_call) const {
  const std::string_view code = architecture_.sigreturn_code;
  const auto starts_at = [&](LinkAddress start) {
    return as_text(binary_.file().loaded_from(start)).starts_with(code);
  };
  if (in_call) return !code.empty() && starts_at(address + 1);
  for (size_t offset = 0; offset <= code.size() && !code.empty(); ++offset) {
    if (starts_at(address - offset)) return true;
  }
  return false;
}

Rule UnwindTable::infer_rule(LinkAddress address, bool in_call) {
  const ElfFile& file = binary_.file();
  const bool is_x64 = architecture_.machine == EM_X86_64;
  const x86::CodeView code{[&](LinkAddress from) { return file.loaded_from(from); },
                           LinkAddress(file.dynamic_value(DT_PLTGOT).value_or(0)) + 16};
  const auto symbol = binary_.find_symbol(address);
  if (is_x64 && symbol && symbol->name.starts_with("Builtins_")) {
    return v8_builtin_rule(code, *symbol, address, in_call, frame_pointer_rule(architecture_));
  }
  if (is_x64 && in_call &&
      as_text(file.loaded_from(address + 1 - kMuslThreadStart.size())).starts_with(kMuslThreadStart)) {
    return {.kind = Rule::Kind::kRoot};
  }
  if (const auto rule = is_x64 ? x86::search_return(code, address + in_call, in_call) : std::nullopt) return *rule;

  if (is_entry_code(address, symbol)) return {.kind = Rule::Kind::kRoot};
  // musl has no unwind tables, and the functions that call main() and a thread's function never return.
  if (is_x64 && symbol && symbol->sized) {
    if (const auto rule = x86::search_from_start(code, symbol->start, address + in_call)) return *rule;
  } else if (is_x64 && in_call && !file.dynamic_value(DT_NEEDED)) {
    if (const auto rule = x86::search_from_prologue(code, address + 1)) return *rule;
  }
  // In a function that keeps no frame pointer, the register belongs to some caller, and following it would skip frames.
  if (is_x64 && symbol && !x86::has_frame_pointer(code, symbol->start, address)) return {.kind = Rule::Kind::kNone};
  if (architecture_.has_link_register && !in_call) return {.kind = Rule::Kind::kNone};
  return frame_pointer_rule(architecture_);
}

bool UnwindTable::is_context_start(LinkAddress return_address) const {
  const auto function = functions_.entry_before(return_address);
  return function && function->start == return_address && !may_follow_call(return_address);
}

bool UnwindTable::is_entry_code(LinkAddress address, const std::optional<Symbol>& symbol) {
  const auto entry = binary_.file().process_entry();
  if (!entry || address < *entry || address - *entry >= kEntryCodeSize) return false;
  // Where a table or a symbol says how long the entry code is, what follows it is something else.
  return !tables_.rule_at(*entry) && !(symbol && symbol->sized && symbol->start != *entry);
}

std::optional<LinkAddress> UnwindTable::function_start(LinkAddress address) {
  if (last_plain_ && last_plain_->first == address) return last_plain_->second;
  if (!tables_.in_eh_frame(address)) {
    return is_entry_code(address, std::nullopt) ? binary_.file().process_entry() : std::nullopt;
  }
  const auto function = functions_.entry_before(address);
  return function ? std::optional(function->start) : std::nullopt;
}

bool UnwindTable::may_follow_call(LinkAddress address) const {
  const auto before = [&](size_t size) {
    const Bytes code = binary_.file().loaded_from(address - size);
    return code.size() >= size ? code.first(size) : Bytes();
  };
  if (architecture_.machine != EM_AARCH64) return x86::ends_with_call(before(7)) || x86::ends_with_call(before(5));
  const Bytes code = before(4);
  const uint32_t instruction = code.empty() ? 0 : ByteReader(code).u32();
  // bl, or blr with or without pointer authentication.
  return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

}  // namespace stipple
