#include "unwind/throwers.h"

#include <elf.h>

#include "unwind/x86_instruction.h"

namespace stipple {

bool is_thrower(std::string_view name) {
  return name == "_Unwind_RaiseException" || name == "_Unwind_Resume" || name == "_Unwind_Resume_or_Rethrow" ||
         name == "_Unwind_ForcedUnwind";
}

// One call writes the registers, a second is a hook for debuggers, and then the stack pointer moves to the handler.
bool is_landing(const ElfFile& file, LinkAddress next) {
  constexpr std::string_view kLanding = "\x48\x89\xcc\x59";  // mov %rcx, %rsp; pop %rcx
  constexpr size_t kLongestWay = 256;
  if (file.machine() != EM_X86_64) return false;
  // It may be at the pop, or at the jump behind it.
  for (const size_t past : {kLanding.size() - 1, kLanding.size()}) {
    if (as_text(file.loaded_from(next - past)).starts_with(kLanding)) return true;
  }
  const Bytes code = file.loaded_from(next);
  const size_t distance = as_text(code).substr(0, kLongestWay).find(kLanding);
  if (distance == std::string_view::npos) return false;
  int calls = 0;
  // The instructions for a shadow stack, which may be unknown, come after both calls.
  for (Bytes rest = code.first(distance); const auto instruction = x86::decode(rest);) {
    if (instruction->kind == x86::Instruction::Kind::kReturn) return false;
    if (instruction->kind == x86::Instruction::Kind::kCall) ++calls;
    rest = rest.subspan(instruction->length);
  }
  return calls < 2;
}

}  // namespace stipple
