#include "binary/kernel_image.h"

#include <gelf.h>

namespace stipple {
namespace {

// A loader lays a module's code out in the order of its sections, and may change the sizes of those that it fills.
bool starts_with_text(const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) != 0 && !section.name.starts_with(".init")) return section.name == ".text";
  }
  return false;
}

}  // namespace

std::vector<KernelSymbolLine> kernel_image_symbols(const ElfFile& file, RuntimeAddress start, FileOffset offset,
                                                   bool is_linked_in_place) {
  const ElfSection* table = file.section(".symtab");
  if (table == nullptr) table = file.section(".dynsym");
  GElf_Ehdr header;
  if (table == nullptr || gelf_getehdr(file.handle(), &header) == nullptr) return {};
  uint64_t shift = header.e_type == ET_REL ? start.value : 0;
  if (header.e_type == ET_DYN && !is_linked_in_place) {
    const auto linked = file.to_link_address(offset);
    if (!linked) return {};
    shift = start.value - linked->value;
  }

  if (header.e_type == ET_REL && !starts_with_text(file)) return {};

  std::vector<KernelSymbolLine> lines;
  Elf_Data* data = elf_getdata(elf_getscn(file.handle(), table->index), nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(file.handle(), table->link, symbol.st_name);
    if (name == nullptr || *name == '\0' || *name == '$' || symbol.st_shndx - 1U >= file.sections().size()) continue;
    const ElfSection& section = file.sections()[symbol.st_shndx - 1];
    if (header.e_type == ET_REL && section.name != ".text") continue;
    const uint64_t address = symbol.st_value + shift;
    const bool code = (section.flags & SHF_EXECINSTR) != 0 && section.contains(LinkAddress(symbol.st_value));
    lines.push_back({address, name, "", GELF_ST_BIND(symbol.st_info) != STB_LOCAL, code});
    if (code && symbol.st_size > 0) lines.push_back({.address = address + symbol.st_size});
  }
  return lines;
}

}  // namespace stipple
