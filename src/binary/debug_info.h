// The source lines and inlined calls of one binary's code. A unit is read when the first address in it is asked for.
//
// What always holds: a file that the DWARF refers to is used only if it has the right id, and an inlined call whose
// name cannot be had is left out, never guessed. Every view that it hands out lives as long as it does.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "binary/binary.h"

namespace stipple {

class Debuginfod;

class DebugInfo {
 public:
  struct Line {
    std::string_view file;  // Empty if unknown.
    uint32_t number = 0;    // 0 if unknown.
  };
  struct Place {
    const char* inlined = nullptr;  // The function, perhaps mangled; null for the one that holds the code.
    Line line;
  };

  // `servers` may be null. A binary without DWARF, or with damaged DWARF, has no lines.
  DebugInfo(Binary& binary, Debuginfod* servers);
  ~DebugInfo();

  Line line_at(LinkAddress address);
  // Innermost first, ending with the function that holds the code. Empty if no unit has code there.
  std::vector<Place> places_at(LinkAddress address);
  // The MD5 of the source files of the unit at `address`, in hexadecimal, where the compiler gave them.
  std::map<std::string, std::string> checksums_at(LinkAddress address);

  // The debug, .dwo and dwz files that were needed so far and not found.
  const std::set<std::string>& missing_files() const { return missing_files_; }
  // Why some of the DWARF could not be read; empty if all could.
  const std::string& damage() const { return damage_; }

 private:
  struct State;
  struct Unit;

  void open(const ElfFile& file, Debuginfod* servers);
  Unit* unit_at(LinkAddress address);
  void read_scopes(Unit& unit);

  Binary& binary_;
  std::unique_ptr<State> state_;
  std::set<std::string> missing_files_;
  std::string damage_;
};

}  // namespace stipple
