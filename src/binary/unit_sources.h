#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace stipple {

// The source files of one unit. Every view that it hands out lives as long as it does.
class UnitSources {
 public:
  // `tables` is .debug_line.
  UnitSources(Dwarf_Die unit, ByteReader tables);

  // Where the compiler ran.
  const std::string& directory() const { return directory_; }
  // A file as libdw names it, from the root or from wherever directory() starts, and without "." and "..".
  std::string_view whole_path(const char* file);
  // The same by its number in the line table; empty if there is no such file.
  std::string_view numbered_path(uint64_t number);
  // MD5 in hexadecimal, by whole path. clang and rustc give them.
  std::map<std::string, std::string> checksums();

 private:
  Dwarf_Die unit_;
  ByteReader tables_;
  std::string directory_;
  Dwarf_Files* files_ = nullptr;
  std::map<const char*, std::string> paths_;
};

}  // namespace stipple
