#include "binary/line_table.h"

#include <elfutils/libdw.h>

#include <algorithm>

namespace stipple {

void LineTable::DwarfCloser::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }

LineTable::LineTable(const ElfFile& file) : dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr)) {
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      // The linker moves the ranges of code that it discards to 0.
      if (start != 0 && start < end) ranges_.push_back({start, end, dwarf_dieoffset(&entry)});
    }
  }
  std::ranges::sort(ranges_, {}, &UnitRange::start);
}

std::optional<LineTable::Line> LineTable::find(LinkAddress address) const {
  const auto after = std::ranges::upper_bound(ranges_, address.value, {}, &UnitRange::start);
  if (after == ranges_.begin() || address.value >= after[-1].end) return std::nullopt;
  Dwarf_Die unit;
  Dwarf_Line* line = dwarf_getsrc_die(dwarf_offdie(dwarf_.get(), after[-1].unit, &unit), address.value);
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (file == nullptr || dwarf_lineno(line, &number) != 0 || number <= 0) return std::nullopt;
  return Line{file, static_cast<uint32_t>(number)};
}

}  // namespace stipple
