#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "binary/elf_file.h"

struct Dwarf;

namespace stipple {

// What the compiler said about the source files of each unit, beyond the names that LineTable gives.
class UnitSources {
 public:
  struct Unit {
    std::string directory;                         // Where the compiler ran.
    std::map<std::string, std::string> checksums;  // MD5 in hexadecimal, by whole path. clang and rustc give them.

    // `file` from the root, or from wherever `directory` starts, and without "." and "..".
    std::string whole_path(std::string_view file) const;
  };

  explicit UnitSources(const ElfFile& file);

  // Empty if no unit has code at `address`.
  const Unit& unit_at(LinkAddress address);

 private:
  const ElfFile& file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  std::map<uint64_t, Unit> units_;  // By the offset of their first entry.
};

}  // namespace stipple
