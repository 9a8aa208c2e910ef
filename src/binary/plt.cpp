#include "binary/plt.h"

#include <gelf.h>

#include "binary/demangle.h"

namespace stipple {
namespace {

struct Stub {
  LinkAddress start;
  LinkAddress slot;  // Of the global offset table, which it jumps through.
};

// Every linker's stub has a jmp *disp32(%rip).
std::optional<Stub> x64_stub(const ElfFile& file, const ElfSection& section, LinkAddress address) {
  constexpr size_t kJumpSize = 6;
  // Stubs take 16 bytes, but for the bare jump and two bytes of padding in GNU ld's .plt.got.
  const bool is_short = section.entry_size == 8 || as_text(section.bytes).starts_with("\xff\x25");
  const uint64_t size = section.name == ".plt.got" && is_short ? 8 : 16;
  const LinkAddress start = address - (address - section.address) % size;
  const Bytes code = file.loaded_from(start);
  const std::string_view stub = as_text(code).substr(0, size);
  const size_t jump = stub.find("\xff\x25");
  if (jump == std::string_view::npos || jump + kJumpSize > stub.size()) return std::nullopt;
  return Stub{start, start + jump + kJumpSize + ByteReader(code).at(jump + 2).i32()};
}

// Stubs take 16 or 24 bytes. Each begins with adrp x16, PAGE and ldr x17, [x16, #OFFSET], perhaps after a landing pad.
std::optional<Stub> arm64_stub(const ElfFile& file, const ElfSection& section, LinkAddress address) {
  constexpr uint32_t kLandingPad = 0xd503245f;  // bti c
  constexpr uint64_t kLongestStub = 24;
  const auto word_at = [&](LinkAddress at) {
    const Bytes code = section.contains(at) ? file.loaded_from(at) : Bytes();
    return code.size() >= 4 ? ByteReader(code).u32() : 0;
  };
  const LinkAddress instruction = address - address.value % 4;
  LinkAddress at = word_at(instruction) == kLandingPad ? instruction + 4 : instruction;
  for (uint64_t back = 0; back < kLongestStub; back += 4, at = at - 4) {
    const uint32_t adrp = word_at(at);
    const uint32_t load = word_at(at + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) continue;
    const int64_t pages = int64_t{static_cast<int32_t>(adrp << 8) >> 13} * 4 + (adrp >> 29 & 3);
    const LinkAddress slot = at - at.value % 4096 + pages * 4096 + (load >> 10 & 0xfff) * 8;
    return Stub{word_at(at - 4) == kLandingPad ? at - 4 : at, slot};
  }
  return std::nullopt;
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

const ElfSection* find_plt_section(const ElfFile& file, LinkAddress address) {
  for (const ElfSection& section : file.sections()) {
    if (section.contains(address) && (section.name.starts_with(".plt") || section.name == ".iplt")) return &section;
  }
  return nullptr;
}

std::optional<PltStub> find_plt_stub(const ElfFile& file, LinkAddress address) {
  const ElfSection* section = find_plt_section(file, address);
  if (section == nullptr) return std::nullopt;
  std::optional<Stub> stub;
  if (file.machine() == EM_X86_64) stub = x64_stub(file, *section, address);
  if (file.machine() == EM_AARCH64) stub = arm64_stub(file, *section, address);
  const char* target = stub ? symbol_relocated_into(file, stub->slot) : nullptr;
  if (target == nullptr) return PltStub{std::string(section->name), section->address};
  return PltStub{demangle(target) + "@plt", stub->start};
}

}  // namespace stipple
