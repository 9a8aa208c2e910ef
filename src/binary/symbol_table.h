#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "binary/address_slices.h"
#include "binary/elf_file.h"
#include "binary/go_table.h"

namespace stipple {

struct Symbol {
  std::string_view name;  // Mangled.
  LinkAddress start;
  // False for a bare label, which reaches to the next symbol for all that the table knows.
  bool sized = true;
};

// Whether `name` is the better of two names for one address: the one that programmers write, as malloc is beside
// __libc_malloc and __GI___libc_malloc.
bool is_better_alias(std::string_view name, bool global, std::string_view other_name, bool other_global);

// The code symbols of one ELF file: Go's table, then .symtab or, without it, .dynsym. Names are only looked at when
// they are asked for.
class SymbolTable {
 public:
  explicit SymbolTable(const ElfFile& file);

  std::optional<Symbol> find(LinkAddress address) const;
  // From `address` up to the result, find() gives one answer.
  LinkAddress end_of_same(LinkAddress address) const;

 private:
  struct Entry {
    uint64_t start;
    uint32_t size;
    uint32_t name;
    uint16_t section;
    bool global;
  };

  std::vector<Entry>::const_iterator first_after(LinkAddress address) const;
  std::string_view name_of(const Entry& entry) const;

  const ElfFile& file_;
  GoTable go_;
  std::string_view names_;
  std::vector<Entry> entries_;  // By start.
  AddressSlices slices_;
};

}  // namespace stipple
