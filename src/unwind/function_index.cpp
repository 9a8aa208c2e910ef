#include "unwind/function_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <map>

namespace stipple {
namespace {

constexpr size_t kEntrySize = 8;
constexpr uint8_t kUsualEncoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

// Whether a CIE's functions give their start as compilers write it: 32 bits, relative to the field.
bool has_usual_encoding(const Dwarf_CIE& cie) {
  const std::string_view augmentation = cie.augmentation;
  // R is the last letter that has data; S and B, which have none, may follow it.
  return augmentation.find('R') != std::string_view::npos && cie.augmentation_data_size > 0 &&
         cie.augmentation_data[cie.augmentation_data_size - 1] == kUsualEncoding;
}

}  // namespace

FunctionIndex::FunctionIndex(const ElfFile& file) {
  base_ = file.segment_address(PT_GNU_EH_FRAME).value_or(LinkAddress());
  ByteReader header(base_.value != 0 ? file.loaded_from(base_) : Bytes(), file.order());
  if (header.remaining() >= 12 && header.u8() == 1 && header.u8() == kUsualEncoding && header.u8() == DW_EH_PE_udata4 &&
      header.u8() == (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    header.skip(4);
    const uint64_t count = header.u32();
    table_ = header.part(std::min<uint64_t>(count, header.remaining() / kEntrySize) * kEntrySize);
  } else {
    scan(file);
  }
  const auto count = static_cast<uint32_t>(entries_.size() + table_.remaining() / kEntrySize);
  slices_ = AddressSlices(count, [&](uint32_t i) { return entry(i).start.value; });
}

void FunctionIndex::scan(const ElfFile& file) {
  const ElfSection* section = file.section(".eh_frame");
  Elf_Data* data = section != nullptr ? elf_rawdata(elf_getscn(file.handle(), section->index), nullptr) : nullptr;
  if (data == nullptr) return;
  std::map<Dwarf_Off, bool> usual;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0; dwarf_next_cfi(file.image().data(), data, true, offset, &next, &entry) == 0;
       offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      usual[offset] = has_usual_encoding(entry.cie);
    } else if (usual[entry.fde.CIE_pointer] && entry.fde.end - entry.fde.start >= 4) {
      const uint64_t field = entry.fde.start - static_cast<const uint8_t*>(data->d_buf);
      entries_.push_back(
          {section->address + field + ByteReader({entry.fde.start, 4}, file.order()).i32(), section->address + offset});
    }
  }
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) { return a.start < b.start; });
}

FunctionIndex::Entry FunctionIndex::entry(uint32_t number) const {
  if (!entries_.empty()) return entries_[number];
  ByteReader fields = table_.at(number * kEntrySize);
  return {base_ + fields.i32(), base_ + fields.i32()};
}

std::optional<FunctionIndex::Entry> FunctionIndex::entry_before(LinkAddress address) const {
  const uint32_t count = slices_.count_up_to(address.value, [&](uint32_t i) { return entry(i).start.value; });
  return count != 0 && entry(count - 1).start <= address ? std::optional(entry(count - 1)) : std::nullopt;
}

}  // namespace stipple
