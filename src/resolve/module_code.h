// One module of a finished or streaming profile, with the binary and the debug information that can be had for it here.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "binary/debug_info.h"
#include "model/source_line.h"
#include "resolve/code_map.h"

namespace stipple {

bool is_kernel_itself(const Module& module);

class ModuleCode {
 public:
  // `binary` may be a debug file, which has symbols and lines but no code. `servers` may be null.
  ModuleCode(Module module, std::unique_ptr<Binary> binary, Debuginfod* servers);

  Binary& binary() { return *binary_; }
  bool has_code() const { return has_code_; }
  // Only if it has code.
  CodeLayout& map() { return map_ ? *map_ : map_.emplace(*binary_, module_); }
  DebugInfo& debug_info() { return debug_info_ ? *debug_info_ : debug_info_.emplace(*binary_, servers_); }
  // Null if nobody has asked for it.
  const DebugInfo* opened_debug_info() const { return debug_info_ ? &*debug_info_ : nullptr; }

  // Where the frame at `offset` of `function` is in the binary. Nothing if the binary does not have it there.
  std::optional<LinkAddress> locate(const Function& function, FileOffset offset);

 private:
  std::optional<LinkAddress> locate_by_name(const Function& function, FileOffset offset);

  Module module_;
  std::unique_ptr<Binary> binary_;
  Debuginfod* servers_;
  bool has_code_;
  std::optional<CodeLayout> map_;
  std::optional<DebugInfo> debug_info_;
  std::multimap<std::string, LinkAddress> symbols_;
};

}  // namespace stipple
