// Registers are taken apart with shifts, never with C bitfields, whose layout follows the host's byte order.
#pragma once

#include <cstdint>
#include <optional>

namespace stipple {

constexpr bool bit(uint64_t word, unsigned number) { return ((word >> number) & 1) != 0; }

// The bits from `low` to `high`, both included; at most 32 of them.
constexpr uint32_t bits(uint64_t word, unsigned low, unsigned high) {
  return static_cast<uint32_t>((word >> low) & ((uint64_t{2} << (high - low)) - 1));
}

// A field that only some records have.
template <class T>
constexpr std::optional<T> only_if(bool present, T value) {
  return present ? std::optional(value) : std::nullopt;
}

}  // namespace stipple
