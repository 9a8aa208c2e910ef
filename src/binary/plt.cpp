#include "binary/plt.h"

#include <gelf.h>

#include <algorithm>

#include "binary/demangle.h"

namespace stipple {
namespace {

// The slot of the global offset table that an x86-64 stub jumps through: every linker's stub has a jmp *disp32(%rip).
std::optional<LinkAddress> slot_of_stub(Bytes stub, LinkAddress start) {
  constexpr size_t kJumpSize = 6;
  const size_t jump = as_text(stub).find("\xff\x25");
  if (jump == std::string_view::npos || jump + kJumpSize > stub.size()) return std::nullopt;
  return start + jump + kJumpSize + ByteReader(stub).at(jump + 2).i32();
}

const char* symbol_relocated_into(const ElfFile& file, LinkAddress slot) {
  const ElfSection* symbols = file.section(".dynsym");
  for (const char* name : {".rela.plt", ".rela.dyn"}) {
    const ElfSection* section = file.section(name);
    if (section == nullptr || symbols == nullptr) continue;
    Elf_Data* data = elf_getdata(elf_getscn(file.handle(), section->index), nullptr);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation) != nullptr; ++i) {
      if (relocation.r_offset != slot.value) continue;
      GElf_Sym symbol;
      const int index = static_cast<int>(GELF_R_SYM(relocation.r_info));
      Elf_Data* table = elf_getdata(elf_getscn(file.handle(), symbols->index), nullptr);
      if (index == 0 || gelf_getsym(table, index, &symbol) == nullptr) return nullptr;
      return elf_strptr(file.handle(), symbols->link, symbol.st_name);
    }
  }
  return nullptr;
}

}  // namespace

std::optional<PltStub> find_plt_stub(const ElfFile& file, LinkAddress address) {
  for (const ElfSection& section : file.sections()) {
    if (!section.contains(address) || !(section.name.starts_with(".plt") || section.name == ".iplt")) continue;
    // Stubs take 16 bytes, but for the bare jump and two bytes of padding in GNU ld's .plt.got.
    const bool is_short = section.entry_size == 8 || as_text(section.bytes).starts_with("\xff\x25");
    const uint64_t size = section.name == ".plt.got" && is_short ? 8 : 16;
    const LinkAddress start = address - (address - section.address) % size;
    const Bytes code = file.loaded_from(start);
    const auto slot = slot_of_stub(code.first(std::min<uint64_t>(size, code.size())), start);
    const char* target = slot && file.machine() == EM_X86_64 ? symbol_relocated_into(file, *slot) : nullptr;
    if (target == nullptr) return PltStub{std::string(section.name), section.address};
    return PltStub{demangle(target) + "@plt", start};
  }
  return std::nullopt;
}

}  // namespace stipple
