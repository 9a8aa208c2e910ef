// The kernel's code symbols, as one flat table that is searched where it lies, so that a cached copy needs no loading.
#pragma once

#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/bytes.h"
#include "base/file.h"

namespace stipple {

struct KernelSymbol {
  std::string_view name;
  std::string_view module;  // As "[ext4]"; empty for the kernel itself.
  RuntimeAddress start;
};

class KernelSymbols {
 public:
  KernelSymbols() = default;
  // From text in the form of /proc/kallsyms. The table is empty if the addresses in it are hidden.
  static KernelSymbols parse(std::string_view kallsyms);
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
