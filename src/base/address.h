// One type for each kind of code address, so that none converts into another by accident.
#pragma once

#include <compare>
#include <cstdint>

namespace stipple {

template <class Kind>
struct Address {
  uint64_t value = 0;

  constexpr Address() = default;
  constexpr explicit Address(uint64_t number) : value(number) {}

  friend constexpr bool operator==(Address, Address) = default;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparison with 0 inside <=> for a pointer.
  friend constexpr auto operator<=>(Address, Address) = default;
  friend constexpr Address operator+(Address address, uint64_t bytes) { return Address(address.value + bytes); }
  friend constexpr Address operator-(Address address, uint64_t bytes) { return Address(address.value - bytes); }
  friend constexpr uint64_t operator-(Address high, Address low) { return high.value - low.value; }
};

// Where code is in a running process or kernel.
using RuntimeAddress = Address<struct RuntimeKind>;
// Where code is in its file. The same in every process, and known without opening the file.
using FileOffset = Address<struct FileKind>;
// Where the linker put code: the addresses in symbol tables, DWARF and objdump.
using LinkAddress = Address<struct LinkKind>;

// An address to which a call returns. It may already belong to the next line, or to the next function.
struct ReturnAddress {
  uint64_t value = 0;

  // The last byte of the call instruction.
  constexpr RuntimeAddress call_site() const { return RuntimeAddress(value - 1); }
};

}  // namespace stipple
