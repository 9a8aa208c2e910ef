// Decodes as much of x86-64 as the search for a return needs: each instruction's length, and what it does to the flow
// of control, the stack pointer and the frame pointer. An instruction that it does not know is never skipped.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace stipple::x86 {

constexpr int kNoRegister = -1;
constexpr int kStackPointer = 4;
constexpr int kFramePointer = 5;

struct Instruction {
  enum class Kind : uint8_t {
    kOther,    // Leaves something unknown in `target`, if it has one.
    kAdd,      // target = source + number: mov, lea, add and sub.
    kPush,     // Of `source`, if it is a register.
    kPop,      // Into `target`.
    kSave,     // Of the frame pointer, `number` bytes above the stack pointer.
    kRestore,  // Of the frame pointer, from where it points.
    kLeave,
    kCall,
    kReturn,
    kJump,             // By `number` bytes from the next instruction.
    kBranch,           // As kJump, or falls through.
    kJumpThroughSlot,  // To the address stored `number` bytes from the next instruction.
    kComputedJump,
  };

  Kind kind = Kind::kOther;
  int target = kNoRegister;
  int source = kNoRegister;
  int64_t number = 0;
  size_t length = 0;
};

// Yields nothing for an instruction that is unknown, or that does not lead on, such as ud2.
std::optional<Instruction> decode(Bytes code);

// Whether `code` ends with a call instruction.
bool ends_with_call(Bytes code);

}  // namespace stipple::x86
