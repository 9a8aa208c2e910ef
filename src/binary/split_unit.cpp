#include "binary/split_unit.h"

#include <dwarf.h>

namespace stipple {
namespace {

uint64_t id_of(Dwarf_CU* unit) {
  uint64_t id = 0;
  dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

// Narrows a package's sections to one unit's parts, by the index in DWARF 5's section 7.3.5. GNU's version 2 has the
// same layout. Returns whether the unit is there.
bool narrow_to_unit(ByteReader index, uint64_t id, DwarfFile::Sections& sections) {
  std::map<uint32_t, const char*> names{{1, "info"}, {3, "abbrev"}, {6, "str_offsets"}};
  if (index.u32() != 2) names[8] = "rnglists";
  const uint64_t columns = index.u32();
  const uint64_t units = index.u32();
  const uint64_t slots = index.u32();
  ByteReader ids = index.part(slots * 8);
  ByteReader rows = index.part(slots * 4);
  uint64_t row = 0;
  while (row == 0 && !ids.empty()) {
    const uint32_t number = rows.u32();
    if (ids.u64() == id) row = number;
  }
  if (row == 0) return false;
  ByteReader kinds = index.part(columns * 4);
  ByteReader offsets = index.part(units * columns * 4).at((row - 1) * columns * 4);
  ByteReader sizes = index.part(units * columns * 4).at((row - 1) * columns * 4);
  while (!kinds.empty()) {
    const auto name = names.find(kinds.u32());
    const uint32_t offset = offsets.u32();
    const uint32_t size = sizes.u32();
    if (name != names.end()) sections[name->second] = ByteReader(sections[name->second]).at(offset).bytes(size);
  }
  return true;
}

}  // namespace

const char* split_file_name(Dwarf_Die& unit) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr(&unit, DW_AT_dwo_name, &attribute));
  return name != nullptr ? name : dwarf_formstring(dwarf_attr(&unit, DW_AT_GNU_dwo_name, &attribute));
}

SplitUnit::SplitUnit(const ElfFile& like, const DwarfFile::Sections& sections)
    : file_(like, sections),
      old_lists_(sections.at("ranges"), like.order()),
      lists_(sections.at("rnglists"), like.order()) {}

std::unique_ptr<SplitUnit> SplitUnit::find(Dwarf_Die& skeleton, DebugSections& program, DebugSections& container) {
  const uint64_t id = id_of(skeleton.cu);
  DwarfFile::Sections sections;
  for (const std::string name : {"info", "abbrev", "str", "str_offsets", "rnglists"}) {
    sections[name] = container.get(name + ".dwo");
  }
  const ByteReader index(container.get("cu_index"), container.file().order());
  if (sections["info"].empty() || (!index.empty() && !narrow_to_unit(index, id, sections))) return nullptr;
  const uint64_t addresses = number_of(skeleton, DW_AT_addr_base) + number_of(skeleton, DW_AT_GNU_addr_base);
  sections["addr"] = ByteReader(program.get("addr")).at(addresses).rest();
  sections["ranges"] = ByteReader(program.get("ranges")).at(number_of(skeleton, DW_AT_GNU_ranges_base)).rest();

  std::unique_ptr<SplitUnit> split(new SplitUnit(container.file(), sections));
  dwarf_lowpc(&skeleton, &split->base_);
  Dwarf* dwarf = split->file_.handle();
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &split->root_, nullptr) == 0;) {
    if (id_of(unit) != id) continue;
    dwarf_cu_info(unit, &split->version_, nullptr, nullptr, nullptr, nullptr, &split->address_size_,
                  &split->offset_size_);
    return split;
  }
  return nullptr;
}

void SplitUnit::read_ranges(Dwarf_Die& entry, std::vector<CodeRange>& ranges) const {
  Dwarf_Attribute attribute;
  Dwarf_Word offset = 0;
  if (dwarf_formudata(dwarf_attr(&entry, DW_AT_ranges, &attribute), &offset) != 0)
    return read_code_ranges(entry, ranges);
  if (version_ >= 5) {
    const uint64_t header = offset_size_ == 4 ? 12 : 20;
    if (attribute.form == DW_FORM_rnglistx)
      offset = header + lists_.at(header + offset * offset_size_).word(offset_size_);
    return read_code_ranges(entry, ranges, static_cast<ptrdiff_t>(offset), base_);
  }
  // Here a list may be at offset 0, which to libdw means no list.
  const uint64_t new_base = address_size_ == 4 ? UINT32_MAX : UINT64_MAX;
  uint64_t base = base_;
  for (ByteReader list = old_lists_.at(offset);;) {
    const uint64_t start = list.word(address_size_);
    const uint64_t end = list.word(address_size_);
    if (start == 0 && end == 0) return;
    if (start == new_base) {
      base = end;
    } else if (start < end) {
      ranges.push_back({base + start, base + end});
    }
  }
}

}  // namespace stipple
