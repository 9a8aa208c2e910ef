#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

struct Dwarf;

namespace stipple {

// The source lines of one ELF file's code. A unit's lines are read when the first address in it is asked for.
class LineTable {
 public:
  struct Line {
    std::string_view file;  // Lives as long as the table.
    uint32_t number = 0;
  };

  explicit LineTable(const ElfFile& file);

  std::optional<Line> find(LinkAddress address) const;

 private:
  struct DwarfCloser {
    void operator()(Dwarf* dwarf) const;
  };
  struct UnitRange {
    uint64_t start;
    uint64_t end;
    uint64_t unit;  // The offset of its first entry.
  };

  std::unique_ptr<Dwarf, DwarfCloser> dwarf_;
  std::vector<UnitRange> ranges_;  // By start. libdw's own index needs .debug_aranges, which clang leaves out.
};

}  // namespace stipple
