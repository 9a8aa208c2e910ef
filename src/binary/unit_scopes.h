// Finds the inlined calls around an address in one unit. libdw's dwarf_getscopes walks the unit anew for each address;
// this walks it once for the ranges of its functions, and a function once for its calls.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "binary/unit_names.h"

namespace stipple {

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t owner = 0;  // A row in its user's table.
};

// Appends the ranges of `entry` or, given `list`, those at that offset, which count from `base`.
void read_code_ranges(Dwarf_Die& entry, std::vector<CodeRange>& ranges, ptrdiff_t list = 0, Dwarf_Addr base = 0);
// Readies `ranges` for range_at. Code that the linker discarded is left out; of code that it merged, the first stays.
void sort_code_ranges(std::vector<CodeRange>& ranges);
// Null if none holds `address`.
const CodeRange* range_at(const std::vector<CodeRange>& sorted, uint64_t address);
// An attribute's value, or 0.
uint64_t number_of(Dwarf_Die& entry, unsigned name);

class UnitScopes {
 public:
  using RangeReader = std::function<void(Dwarf_Die&, std::vector<CodeRange>&)>;

  struct Call {
    const char* name = nullptr;  // The callee's, as UnitNames gives it.
    uint64_t file = 0;           // Where the call is, by the numbers of the unit's line table.
    uint32_t line = 0;
  };

  // `shared` is the file into which dwz moved common entries, or null.
  UnitScopes(Dwarf_Die unit, RangeReader read_ranges, UnitNames::SymbolFinder find_symbol, Dwarf* shared);

  // Innermost first.
  std::vector<Call> calls_at(uint64_t address);
  // The linker moves the lines of functions that it discards to address 0, from where they reach up to here.
  uint64_t discarded_end() const { return discarded_end_; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Scope {
    Dwarf_Die entry;
    uint32_t parent = kNone;
    Call call;  // Read on first use.
  };
  struct Body {
    std::vector<Scope> scopes;
    std::vector<CodeRange> ranges;  // A scope's come behind its parent's.
  };

  void add_ranges(Dwarf_Die& entry, uint64_t owner, std::vector<CodeRange>& ranges) const;
  Body read_body(Dwarf_Die function) const;

  RangeReader read_ranges_;
  UnitNames names_;
  std::vector<Dwarf_Die> functions_;
  std::vector<CodeRange> ranges_;
  std::map<uint64_t, Body> bodies_;  // By function.
  uint64_t discarded_end_ = 0;
};

}  // namespace stipple
