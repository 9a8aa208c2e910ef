#include "binary/demangle.h"

// Keeps libiberty from declaring basename() against glibc's declaration.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <stdexcept>

namespace stipple {

std::string demangle(std::string_view symbol) try {
  // A symbol refers back to its own parts, so each few bytes can double the name.
  constexpr size_t kLongestName = 256 << 10;
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") && !symbol.starts_with("_R")) return mangled;
  const auto append = [](const char* text, size_t size, void* name) {
    if (static_cast<std::string*>(name)->append(text, size).size() > kLongestName) throw std::length_error("name");
  };
  // Rust's older scheme is a subset of C++'s, so it has to be tried first.
  for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    std::string name;
    if (demangler(mangled.c_str(), DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append, &name) != 0) return name;
  }
  return mangled;
} catch (const std::length_error&) {
  return std::string(symbol);
}

}  // namespace stipple
