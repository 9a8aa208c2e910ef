// The kernel's code symbols, as one flat table that is searched where it lies, so that a cached copy needs no loading.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/file.h"

namespace stipple {

struct KernelSymbol {
  std::string_view name;
  std::string_view module;  // As "[ext4]"; empty for the kernel itself.
  RuntimeAddress start;
};

// A line of a kernel's symbol list. A function reaches up to the next line's address.
struct KernelSymbolLine {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;
  bool global = false;
  bool code = false;
};

// The lines of text in the form of /proc/kallsyms, without those whose address is hidden.
std::vector<KernelSymbolLine> parse_kallsyms(std::string_view kallsyms);

class KernelSymbols {
 public:
  KernelSymbols() = default;
  // From text in the form of /proc/kallsyms. The table is empty if the addresses in it are hidden.
  static KernelSymbols parse(std::string_view kallsyms) { return of(parse_kallsyms(kallsyms)); }
  static KernelSymbols of(std::vector<KernelSymbolLine> lines);
  // From a file that holds table().
  static KernelSymbols map(const Descriptor& file);

  Bytes table() const { return mapped_ ? Bytes(mapped_.bytes()) : built_.view(); }
  bool empty() const { return table().empty(); }
  std::optional<KernelSymbol> find(RuntimeAddress address) const;

 private:
  ByteWriter built_;
  MappedMemory mapped_;
};

}  // namespace stipple
