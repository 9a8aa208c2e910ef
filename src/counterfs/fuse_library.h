// libfuse3, loaded on first use so that no other command pays for it.
#pragma once

#define FUSE_USE_VERSION 31
#include <dlfcn.h>
#include <fuse3/fuse_lowlevel.h>

#include "base/error.h"

namespace stipple::counterfs {

inline void* fuse_symbol(const char* name) {
  static void* const library = dlopen("libfuse3.so.3", RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw Error("counterfs needs libfuse3; install the package fuse3");
  return symbol;
}

}  // namespace stipple::counterfs

#define STIPPLE_FUSE(name) reinterpret_cast<decltype(&fuse_##name)>(::stipple::counterfs::fuse_symbol("fuse_" #name))
