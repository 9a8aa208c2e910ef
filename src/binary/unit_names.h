// Names the functions that one unit's inlined calls refer to.
//
// gcc gives no mangled name to a C++ function that is local to its file. Such a function takes the symbol of its
// out-of-line code, so that the two add up. If it has none, its scopes tell it from others of the same name.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stipple {

class UnitNames {
 public:
  // The symbol that starts at an address; empty if none does.
  using SymbolFinder = std::function<std::string(uint64_t)>;

  // `shared` is the file into which dwz moved common entries, or null.
  UnitNames(Dwarf_Die unit, SymbolFinder find_symbol, Dwarf* shared);

  // Tells of out-of-line code, before any name is asked for.
  void add_code(Dwarf_Die function, uint64_t start);
  // Perhaps mangled; null if it cannot be had. It lives as long as this does.
  const char* name_of(Dwarf_Die call);

 private:
  // Where an entry's references lead, and the names on the way.
  struct Declaration {
    Dwarf_Die entry;
    const char* mangled = nullptr;
    const char* plain = nullptr;
  };

  std::optional<Declaration> declaration_of(Dwarf_Die entry) const;
  std::optional<Dwarf_Die> scope_of(Dwarf_Die entry);
  std::vector<std::string> path_of(Declaration function);
  std::string local_name(const Declaration& function);

  SymbolFinder find_symbol_;
  Dwarf* shared_;
  bool is_cpp_;
  std::vector<std::pair<Dwarf_Die, uint64_t>> unread_code_;
  // These go by an entry's place in memory, as offsets repeat between files.
  std::multimap<const void*, uint64_t> code_;
  std::map<const void*, std::vector<Dwarf_Die>> children_;
  std::map<const void*, std::string> local_names_;
};

}  // namespace stipple
