// What an A64 instruction does to the general registers, the stack and the flow of control, as far as unwinding cares.
#pragma once

#include <array>
#include <cstdint>

namespace stipple::arm64 {

// Registers go by their DWARF numbers.
constexpr uint8_t kFramePointer = 29;
constexpr uint8_t kLinkRegister = 30;
constexpr uint8_t kStackPointer = 31;
constexpr uint8_t kNoRegister = 32;  // Also the zero register, and every vector register.

struct Instruction {
  enum class Kind : uint8_t {
    kOther,        // Writes something unknown to `registers`.
    kConstant,     // registers[0] = number
    kAdd,          // registers[0] = base + number
    kAddRegister,  // registers[0] = base + number * registers[1]
    kLoad,         // Loads `registers` from base + number, then adds `write_back` to base.
    kStore,        // Stores them likewise.
    kCall,
    kJump,    // To its own address + number.
    kBranch,  // The same, or on to the next instruction.
    kReturn,
    kSystemCall,
    kDeadEnd,  // A trap, or a jump to an address that is not known.
  };

  Kind kind = Kind::kOther;
  std::array<uint8_t, 2> registers{kNoRegister, kNoRegister};
  uint8_t base = kNoRegister;
  int64_t number = 0;
  int64_t write_back = 0;
};

Instruction decode(uint32_t bits);

}  // namespace stipple::arm64
