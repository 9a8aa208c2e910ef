#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/binary.h"

namespace stipple {

// The variables and constants of one binary.
class DataSymbols {
 public:
  struct Match {
    std::string_view name;  // Demangled, and valid as long as the table.
    uint64_t offset = 0;
  };

  explicit DataSymbols(Binary& binary);

  // Whether the address is in any section that is loaded.
  bool is_loaded(LinkAddress address) const;
  std::optional<Match> find(LinkAddress address);

 private:
  struct Entry {
    uint64_t start;
    uint64_t size;
    std::string_view symbol;
    bool global;
    std::string name;  // Empty until it is first found.
  };

  const ElfFile& file_;
  std::vector<Entry> entries_;  // By start, and of several names for one variable the best last.
};

}  // namespace stipple
