#include "resolve/module_code.h"

#include <set>

#include "binary/demangle.h"
#include "binary/kernel_image.h"

namespace stipple {
namespace {

// Whether `place` is `name`, perhaps with a parameter list or an offset behind it.
bool is_in_function(std::string_view place, std::string_view name) {
  if (!place.starts_with(name)) return false;
  place.remove_prefix(name.size());
  return place.empty() || place.starts_with('(') || place.starts_with("+0x");
}

}  // namespace

bool is_kernel_itself(const Module& module) {
  return module.kind == ModuleKind::kKernel && (module.path.starts_with("[kernel.kallsyms]") ||
                                                module.name().starts_with("vmlinu") || module.name() == "kernel");
}

ModuleCode::ModuleCode(Module module, std::unique_ptr<Binary> binary, Debuginfod* servers)
    : module_(std::move(module)),
      binary_(std::move(binary)),
      servers_(servers),
      has_code_(binary_->file().sections().empty() || binary_->file().section(".text") != nullptr) {}

std::optional<LinkAddress> ModuleCode::locate(const Function& function, FileOffset offset) {
  // A debug file does not say where the code was in the binary.
  if (module_.kind == ModuleKind::kKernel || !has_code_) return locate_by_name(function, offset);
  const auto address = binary_->file().to_link_address(offset);
  if (address && (!module_.build_id.empty() || !function.named)) return address;
  // The name is all there is to check this file by.
  if (address && map().function_start(*address) && is_in_function(map().name_at(*address), function.name)) {
    return address;
  }
  return locate_by_name(function, offset);
}

// For a frame with a run-time address, as in the kernel and in `perf script`. The name must be that of one function.
std::optional<LinkAddress> ModuleCode::locate_by_name(const Function& function, FileOffset offset) {
  if (function.start.value == 0 || offset < function.start) return std::nullopt;
  if (symbols_.empty()) {
    const ElfFile* debug = binary_->file().section(".symtab") == nullptr ? binary_->debug_file() : nullptr;
    const ElfFile& file = debug != nullptr ? *debug : binary_->file();
    for (const auto& symbol : kernel_image_symbols(file, RuntimeAddress(), FileOffset(), true)) {
      if (symbol.code) symbols_.emplace(demangle(symbol.name), LinkAddress(symbol.address));
    }
  }
  std::set<LinkAddress> starts;
  for (auto symbol = symbols_.lower_bound(function.name);
       symbol != symbols_.end() && symbol->first.starts_with(function.name); ++symbol) {
    if (is_in_function(symbol->first, function.name)) starts.insert(symbol->second);
  }
  if (starts.size() != 1) return std::nullopt;
  const LinkAddress address = *starts.begin() + (offset - function.start);
  const auto symbol = binary_->find_symbol(address);
  return symbol && symbol->start == *starts.begin() ? std::optional(address) : std::nullopt;
}

}  // namespace stipple
