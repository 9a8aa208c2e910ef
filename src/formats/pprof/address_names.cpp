#include "formats/pprof/address_names.h"

namespace stipple {

AddressNames::AddressNames(const ReadOptions& options, GivenStacks& stacks)
    : stacks_(stacks),
      host_({options.sysroot, options.debug_directories, options.kallsyms}, stacks.profile().quality),
      has_kallsyms_(!options.kallsyms.empty()) {}

FrameId AddressNames::frame(ModuleId id, FileOffset offset) {
  const Module module = stacks_.profile()[id];
  if (module.kind == ModuleKind::kKernel && has_kallsyms_) {
    if (const auto symbol = host_.kernel_symbol(RuntimeAddress(offset.value))) {
      return stacks_.frame({id, symbol->name, offset, FileOffset(symbol->start.value)});
    }
  } else if (module.kind == ModuleKind::kUser && !module.path.empty()) {
    const auto [entry, is_new] = binaries_.try_emplace(id);
    if (is_new) entry->second = host_.open({module.path, module.build_id}, {});
    const auto address = entry->second ? entry->second->file().to_link_address(offset) : std::nullopt;
    const auto symbol = address ? entry->second->find_symbol(*address) : std::nullopt;
    if (symbol && symbol->sized) return stacks_.frame({id, symbol->name, offset, offset - (*address - symbol->start)});
  }
  return stacks_.frame({.module = id, .offset = offset});
}

}  // namespace stipple
