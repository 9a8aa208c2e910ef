#include "resolve/jit_functions.h"

namespace stipple {

bool JitFunctions::add(JitFunction function) {
  if (function.end <= function.start) return false;
  const bool used = remove(function.start, function.end);
  const RuntimeAddress end = function.end;
  by_end_.emplace(end, std::move(function));
  return used;
}

bool JitFunctions::remove(RuntimeAddress start, RuntimeAddress end) {
  bool used = false;
  for (auto old = by_end_.upper_bound(start); old != by_end_.end() && old->second.start < end;) {
    used = used || old->second.frame.has_value();
    old = by_end_.erase(old);
  }
  return used;
}

JitFunction* JitFunctions::find(RuntimeAddress address) {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::string name_without_tier(std::string_view name) {
  for (const std::string_view kind : {"JS:", "LazyCompile:", "InterpretedFunction:", "Function:", "Script:", "Eval:"}) {
    if (!name.starts_with(kind)) continue;
    name.remove_prefix(kind.size());
    const bool is_for_a_running_loop = name.starts_with("o*") || name.starts_with("o+");
    name.remove_prefix(std::min(name.find_first_not_of("~^+*'", is_for_a_running_loop ? 1 : 0), name.size()));
    return (name.empty() || name.front() == ' ' ? "(anonymous)" : "") + std::string(name);
  }
  return std::string(name);
}

}  // namespace stipple
