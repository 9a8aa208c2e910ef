#include "resolve/kernel_code.h"

#include <algorithm>

#include "binary/demangle.h"

namespace stipple {

void KernelCode::map(KernelMapping mapping) {
  unmap(mapping.start, mapping.start + 1);
  mappings_.push_back(std::move(mapping));
}

void KernelCode::unmap(RuntimeAddress start, RuntimeAddress end) {
  std::erase_if(mappings_, [&](const KernelMapping& old) { return old.start >= start && old.start < end; });
  sites_.clear();
  functions_.clear();
}

const KernelMapping* KernelCode::mapping_at(RuntimeAddress address) const {
  // Many sources do not know where the kernel or a module ends, and let it reach over those that follow.
  const KernelMapping* nearest = nullptr;
  for (const KernelMapping& mapping : mappings_) {
    if (address < mapping.start || address >= mapping.end) continue;
    if (nearest == nullptr || mapping.start > nearest->start) nearest = &mapping;
  }
  return nearest;
}

KernelCode::Site KernelCode::site_at(RuntimeAddress address) {
  const auto [entry, is_new] = sites_.try_emplace(address.value);
  if (is_new) entry->second = resolve(address);
  return entry->second;
}

KernelCode::Site KernelCode::resolve(RuntimeAddress address) {
  Profile& profile = frames_.profile();
  const KernelMapping* mapping = mapping_at(address);
  const bool covered = mapping != nullptr;
  if (!covered) {
    // The kernel's own mapping tells whose symbols to use, also for its code that lies outside.
    const auto kernel = std::ranges::find_if(mappings_, [](const KernelMapping& any) { return !any.anchor.empty(); });
    if (kernel != mappings_.end()) mapping = &*kernel;
  }
  const auto symbol = mapping == nullptr          ? host_.kernel_symbol(address)
                      : mapping->function.empty() ? host_.mapped_kernel_symbol(*mapping, address)
                                                  : KernelSymbol{.name = mapping->function, .start = mapping->start};
  const auto module = [&] {
    if (!covered && symbol && !symbol->module.empty()) return Module{ModuleKind::kKernel, std::string(symbol->module)};
    if (mapping == nullptr) return Module{ModuleKind::kKernel, "[kernel.kallsyms]"};
    return Module{ModuleKind::kKernel, mapping->file.path, mapping->file.build_id};
  };
  const FileOffset offset(address.value);
  if (!symbol) {
    const FunctionId unnamed =
        frames_.unnamed_function(profile.intern(module()), address.value, offset, Counter::kUnnamedKernel);
    return {frames_.frame(unnamed, offset)};
  }
  const auto [entry, is_new] = functions_.try_emplace({covered ? mapping : nullptr, symbol->start.value});
  if (is_new) {
    entry->second =
        profile.intern(Function{profile.intern(module()), demangle(symbol->name), FileOffset(symbol->start.value)});
  }
  return {frames_.frame(entry->second, offset), symbol->name.find("execve") != std::string_view::npos,
          symbol->name == "do_exit"};
}

}  // namespace stipple
