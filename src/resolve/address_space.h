#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/address.h"

namespace stipple {

class CodeModule;
class GeneratedCode;

struct Mapping {
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;
  CodeModule* module = nullptr;

  bool contains(RuntimeAddress address) const { return address >= start && address < end; }
  FileOffset offset_of(RuntimeAddress address) const { return offset + (address - start); }
  bool operator==(const Mapping&) const = default;
};

// The code that one process has mapped.
class AddressSpace {
 public:
  // Replaces whatever was at those addresses, and keeps the rest of a mapping that it covers in part.
  void map(const Mapping& mapping);
  void unmap(RuntimeAddress start, RuntimeAddress end);
  void clear() {
    mappings_.clear();
    generated.reset();
  }

  bool empty() const { return mappings_.empty(); }
  // Null if nothing is there. Valid until the next change.
  const Mapping* find(RuntimeAddress address) const;
  // The nearest mapping below `address`, and the one that holds or follows it. Valid until the next change.
  std::span<const Mapping> around(RuntimeAddress address) const;

  // Null unless the process is live and has generated code. After a fork it is the parent's, until it is first used.
  std::shared_ptr<GeneratedCode> generated;

 private:
  std::vector<Mapping>::const_iterator first_ending_after(RuntimeAddress address) const;

  std::vector<Mapping> mappings_;  // In order, and never overlapping.
};

}  // namespace stipple
