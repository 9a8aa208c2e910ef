#include "resolve/code_map.h"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>

#include "binary/demangle.h"
#include "binary/plt.h"

namespace stipple {

std::optional<LinkAddress> CodeLayout::function_start(LinkAddress address) {
  const auto symbol = binary_.find_symbol(address);
  if (symbol && symbol->sized) return symbol->start;
  if (const auto stub = find_plt_stub(binary_.file(), address)) return stub->start;
  const auto entry = unwound_.entry_before(address);
  if (symbol) return std::max(symbol->start, entry ? entry->start : LinkAddress());
  if (!entry) return std::nullopt;
  // Behind a function whose size is known comes padding, or code that has no unwind table.
  const auto before = binary_.find_symbol(entry->start);
  const auto& sections = binary_.file().sections();
  const bool same_section =
      sections.empty() || std::ranges::any_of(sections, [&](const ElfSection& section) {
        return (section.flags & SHF_EXECINSTR) != 0 && section.contains(entry->start) && section.contains(address);
      });
  return same_section && !(before && before->sized) ? std::optional(entry->start) : std::nullopt;
}

// A stub begins with larl %r1, SLOT.
std::string CodeLayout::s390_stub_name(LinkAddress address) {
  const Bytes code = binary_.file().loaded_from(address);
  if (code.size() < 6 || !as_text(code).starts_with("\xc0\x10")) return "";
  return name_in_slot(address + 2 * int64_t{ByteReader(code, std::endian::big).at(2).i32()});
}

std::string CodeLayout::name_at(LinkAddress address) {
  if (const auto stub = find_plt_stub(binary_.file(), address)) {
    const std::string target = binary_.file().machine() == EM_S390 ? s390_stub_name(address) : "";
    if (!target.empty()) return target + "@plt";
    return stub->start == address ? stub->name : fmt::format("{}+{:#x}", stub->name, address - stub->start);
  }
  const auto symbol = binary_.find_symbol(address);
  if (!symbol || function_start(address) != symbol->start) return placeholder_name(module_, address.value);
  const std::string name = demangle(symbol->name);
  return symbol->start == address ? name : fmt::format("{}+{:#x}", name, address - symbol->start);
}

void CodeLayout::read_slots() {
  slots_.emplace();
  const ElfFile& file = binary_.file();
  const ElfSection* symbols = file.section(".dynsym");
  const ElfSection* table = file.section(".got");
  if (symbols == nullptr) return;
  Elf_Data* symbol_data = elf_getdata(elf_getscn(file.handle(), symbols->index), nullptr);
  for (const ElfSection& section : file.sections()) {
    if (section.type != SHT_RELA || section.link != symbols->index) continue;
    Elf_Data* data = elf_getdata(elf_getscn(file.handle(), section.index), nullptr);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation) != nullptr; ++i) {
      // Elsewhere a relocation gives only the first value of a pointer that the program may change.
      if (section.name != ".rela.plt" && (table == nullptr || !table->contains(LinkAddress(relocation.r_offset)))) {
        continue;
      }
      const int index = static_cast<int>(GELF_R_SYM(relocation.r_info));
      GElf_Sym symbol;
      Slot& slot = (*slots_)[relocation.r_offset] = {.target = LinkAddress(relocation.r_addend)};
      if (index != 0 && gelf_getsym(symbol_data, index, &symbol) != nullptr) {
        slot.symbol = elf_strptr(file.handle(), symbols->link, symbol.st_name);
      }
    }
  }
}

std::string CodeLayout::name_in_slot(LinkAddress slot) {
  if (!slots_) read_slots();
  const auto found = slots_->find(slot.value);
  if (found == slots_->end()) return "";
  if (found->second.symbol != nullptr) return demangle(found->second.symbol);
  const auto symbol = binary_.find_symbol(found->second.target);
  return symbol && symbol->start == found->second.target ? demangle(symbol->name) : "";
}

}  // namespace stipple
