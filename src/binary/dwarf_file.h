// Gives libdw the sections that lines and inlined frames need, and no others.
//
// Handed a whole file, libdw first inflates every section, though location lists are never read here. Debian 12's also
// knows neither zstd nor the parts of a .dwp package. So it gets an ELF file in memory, made of views.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "binary/elf_file.h"

struct Dwarf;

namespace stipple {

// One ELF file's debug sections, each inflated when it is first asked for.
class DebugSections {
 public:
  explicit DebugSections(const ElfFile& file) : file_(file) {}

  const ElfFile& file() const { return file_; }
  // `name` is as "info" or "str.dwo". Empty if there is no such section. Throws FormatError.
  Bytes get(const std::string& name);

 private:
  const ElfFile& file_;
  std::map<std::string, MappedMemory> inflated_;
};

bool has_dwarf(const ElfFile& file);

class DwarfFile {
 public:
  // By names such as "info". The bytes must outlive this.
  using Sections = std::map<std::string, Bytes>;

  // `like` gives the word size and the byte order. Throws FormatError.
  DwarfFile(const ElfFile& like, const Sections& sections);
  // All of a program's or a debug file's.
  explicit DwarfFile(DebugSections& sections);

  Dwarf* handle() const { return dwarf_.get(); }

 private:
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::string names_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace stipple
