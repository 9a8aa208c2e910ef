#include "unwind/go_rules.h"

#include <elf.h>

#include <utility>

namespace stipple {

std::optional<Rule> go_rule_at(const GoTable& table, const Architecture& architecture, LinkAddress address,
                               bool in_call) {
  constexpr uint64_t kPrologueSize = 4;  // push %rbp; mov %rsp, %rbp
  const auto place = table.find(address);
  if (!place) return std::nullopt;
  // Go marks its signal handler as outermost too, though it has interrupted code on another stack.
  if (place->outermost && place->name == "runtime.sigtramp") return Rule{.kind = Rule::Kind::kLeftStack};
  // mcall starts the scheduler afresh on the thread's own stack, and never returns to the goroutine that called it.
  if (place->outermost || (in_call && place->name == "runtime.mcall")) return Rule{.kind = Rule::Kind::kRoot};
  if (architecture.machine != EM_X86_64 || place->frame_size < 0 || !std::in_range<int32_t>(place->frame_size + 8)) {
    return std::nullopt;
  }
  const bool has_frame = place->frame_size > 0;
  // A call from C ends at cgocallback, which makes up a frame that leads back to the Go code that called C.
  if (place->switches_stacks && address - place->start >= kPrologueSize && place->name != "runtime.cgocallback") {
    return Rule{.kind = has_frame ? Rule::Kind::kSwitchesStack : Rule::Kind::kLeftStack, .chained = has_frame};
  }
  return Rule{.cfa_offset = static_cast<int32_t>(place->frame_size + 8),
              .return_offset = -8,
              .frame_pointer_offset = static_cast<int16_t>(has_frame ? -16 : 0),
              .kind = Rule::Kind::kFromStackPointer,
              .chained = has_frame};
}

}  // namespace stipple
