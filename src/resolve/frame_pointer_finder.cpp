#include "resolve/frame_pointer_finder.h"

#include <elf.h>

#include "resolve/code_module.h"
#include "unwind/frame_size.h"
#include "unwind/function_index.h"
#include "unwind/stack_copy.h"

namespace stipple {

bool FramePointerFinder::complete(const Architecture& architecture, Registers& registers, const UserState& user,
                                  const AddressSpace& space, CodeMap& code) {
  uint64_t stack_pointer = registers.values[architecture.stack_pointer];
  StackCopy stack(stack_pointer, user.stack, architecture.word_size);
  RuntimeAddress address(registers.pc);
  bool in_call = false;
  // Up to the first frame that needs the register, unless one below has saved it.
  for (const Site* site = code.site_at(address, in_call);; site = code.site_at(address, in_call)) {
    if (site == nullptr) return true;
    const Rule rule = site->rule;
    if (rule.kind == Rule::Kind::kFromFramePointer) break;
    if (rule.kind != Rule::Kind::kFromStackPointer) return rule.kind != Rule::Kind::kGeneral;
    if (rule.return_offset == 0) return false;
    if (rule.frame_pointer_offset != 0 || rule.cfa_offset <= 0) return true;
    stack_pointer += rule.cfa_offset;
    const auto caller = stack.word_at(stack_pointer + rule.return_offset);
    if (!caller) return true;
    address = ReturnAddress{*caller & architecture.code_address_mask}.call_site();
    in_call = true;
  }

  const auto height =
      architecture.machine == EM_X86_64 ? height_at(*space.find(address), address, in_call) : std::nullopt;
  if (!height) return false;
  const uint64_t frame_pointer = stack_pointer + *height;
  // Code that could not be decoded may have moved the stack pointer after all.
  const auto caller = stack.word_at(frame_pointer + architecture.word_size);
  if (caller && !code.may_follow_call({*caller})) return false;
  Registers completed = registers;
  completed.set(architecture.frame_pointer, frame_pointer);
  std::vector<FrameId> frames;
  const auto cut = walk_stack(architecture, completed, user, code, frames);
  if (cut && cut != Counter::kCutWindow) return false;
  registers = completed;
  return true;
}

std::optional<uint64_t> FramePointerFinder::height_at(const Mapping& mapping, RuntimeAddress address, bool in_call) {
  const FileOffset offset = mapping.offset_of(address);
  const auto [entry, is_new] = heights_.try_emplace({mapping.module, offset + in_call});
  Binary* binary = mapping.module->binary();
  if (!is_new || binary == nullptr) return entry->second;
  const ElfFile& file = binary->file();
  const auto place = file.to_link_address(offset);
  if (!place) return std::nullopt;
  std::optional<LinkAddress> start;
  if (const auto function = FunctionIndex(file).entry_before(*place)) start = function->start;
  if (const auto symbol = binary->find_symbol(*place); symbol && symbol->sized) start = symbol->start;
  if (!start) return std::nullopt;
  const x86::CodeView code{[&](LinkAddress from) { return file.loaded_from(from); }};
  return entry->second = x86::frame_pointer_height(code, *start, *place + in_call);
}

}  // namespace stipple
