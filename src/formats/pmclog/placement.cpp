#include "formats/pmclog/placement.h"

#include <gelf.h>

#include <algorithm>

namespace stipple::pmclog {

std::optional<Placement> place_program(const ElfFile& file) {
  constexpr uint64_t kPageSize = 4096;
  GElf_Ehdr header;
  if (gelf_getehdr(file.handle(), &header) == nullptr) return std::nullopt;
  const auto loader_address = file.segment_address(PT_INTERP);
  ByteReader loader(loader_address ? file.loaded_from(*loader_address) : Bytes());
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file.handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const uint64_t slack = segment.p_vaddr % kPageSize;
    return Placement{.anchor = LinkAddress(segment.p_vaddr - slack),
                     .offset = FileOffset(segment.p_offset - slack),
                     .length = segment.p_memsz + slack,
                     .entry = LinkAddress(header.e_entry),
                     .is_movable = header.e_type == ET_DYN,
                     .loader = std::string(loader.padded_string(loader.remaining()))};
  }
  return std::nullopt;
}

Placement place_kernel_object(const ElfFile& file) {
  // amd64's modules are relocatable: they have no segments, and their code comes first.
  Placement placement{.anchor = file.segment_address(PT_LOAD).value_or(LinkAddress())};
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0 || section.address < placement.anchor) continue;
    placement.length = std::max(placement.length, section.address + section.size - placement.anchor);
  }
  return placement;
}

}  // namespace stipple::pmclog
