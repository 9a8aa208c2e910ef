#include "binary/data_symbols.h"

#include <gelf.h>

#include <algorithm>

#include "binary/demangle.h"

namespace stipple {

DataSymbols::DataSymbols(Binary& binary) : file_(binary.file()) {
  const ElfFile* debug = binary.debug_file();
  const ElfFile& file = debug != nullptr && debug->section(".symtab") != nullptr ? *debug : file_;
  const ElfSection* table = file.section(".symtab");
  if (table == nullptr) table = file.section(".dynsym");
  if (table == nullptr) return;

  Elf_Data* data = elf_getdata(elf_getscn(file.handle(), table->index), nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF) continue;
    const char* text = elf_strptr(file.handle(), table->link, symbol.st_name);
    if (text == nullptr || *text == '\0') continue;
    const std::string_view name = text;
    entries_.push_back({symbol.st_value, symbol.st_size, name.substr(0, name.find('@', 1)),
                        GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
  }
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
    if (a.start != b.start || a.size != b.size) return std::pair(a.start, a.size) < std::pair(b.start, b.size);
    return is_better_alias(b.symbol, b.global, a.symbol, a.global);
  });
}

bool DataSymbols::is_loaded(LinkAddress address) const {
  // Thread-local sections are only the pattern for each thread's copy.
  return std::ranges::any_of(file_.sections(), [&](const ElfSection& section) {
    return (section.flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && section.contains(address);
  });
}

std::optional<DataSymbols::Match> DataSymbols::find(LinkAddress address) {
  const auto after = std::ranges::upper_bound(entries_, address.value, {}, &Entry::start);
  if (after == entries_.begin()) return std::nullopt;
  Entry& entry = after[-1];
  if (address.value - entry.start >= entry.size) return std::nullopt;
  if (entry.name.empty()) entry.name = demangle(entry.symbol);
  return Match{entry.name, address.value - entry.start};
}

}  // namespace stipple
