#include "resolve/kernel_code.h"

#include "binary/demangle.h"
#include "resolve/code_module.h"

namespace stipple {

void KernelCode::map(const Mapping& mapping) {
  space_.map(mapping);
  sites_.clear();
}

KernelCode::Site KernelCode::site_at(RuntimeAddress address) {
  const auto [entry, is_new] = sites_.try_emplace(address.value);
  if (is_new) entry->second = resolve(address);
  return entry->second;
}

KernelCode::Site KernelCode::resolve(RuntimeAddress address) {
  Profile& profile = frames_.profile();
  const auto symbol = host_.kernel_symbol(address);
  const Mapping* mapping = space_.find(address);
  const std::string_view path = symbol && !symbol->module.empty() ? symbol->module : "[kernel.kallsyms]";
  const ModuleId module = mapping != nullptr ? mapping->module->id({kUnknownId, mapping->start, mapping->end})
                                             : profile.intern(Module{ModuleKind::kKernel, std::string(path)});
  const FileOffset offset(address.value);
  if (!symbol) {
    return {frames_.frame(frames_.unnamed_function(module, address.value, offset, Counter::kUnnamedKernel), offset)};
  }
  const Function function{.module = module, .name = demangle(symbol->name), .start = FileOffset(symbol->start.value)};
  return {frames_.frame(profile.intern(function), offset), symbol->name.find("execve") != std::string_view::npos,
          symbol->name == "do_exit"};
}

}  // namespace stipple
