#pragma once

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "base/error.h"

namespace stipple {

// A library that only some commands need, so that the others do not pay for loading it. It is never unloaded.
class SharedLibrary {
 public:
  // `purpose` completes "needed to ..." in the Error that is thrown if the library is not installed.
  SharedLibrary(std::string name, std::string_view purpose)
      : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error("{} is needed to {}; install its package", name_, purpose);
  }

  template <class Function>
  Function* find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) throw Error("{} has no function {}", name_, symbol);
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace stipple

// A member that points to the library's function of the same name.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define STIPPLE_IMPORT(library, name) decltype(::name)* name = (library).find<decltype(::name)>(#name)
