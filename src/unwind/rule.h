// How to get from a frame to its caller, in two forms.
//
// Nearly every frame has a Rule, which is small and moves only the stack pointer, the frame pointer and the program
// counter. The rest need FrameRules, which recover every register by DWARF expressions. In both, the CFA is the
// caller's stack pointer.
#pragma once

#include <cstdint>
#include <vector>

namespace stipple {

struct Rule {
  enum class Kind : uint8_t {
    kFromStackPointer,  // CFA = stack pointer + cfa_offset.
    kFromFramePointer,  // CFA = frame pointer + cfa_offset.
    kGeneral,           // See this address's FrameRules.
    kSignal,            // As kGeneral, for the code that a signal handler returns to.
    kRoot,              // The outermost frame.
    kNone,              // The code gives no way to its caller.
    kNoBinary,          // The code could not be read.
    kContextStart,      // As kRoot, for a function whose start makecontext put where a return address belongs.
    kSwitchesStack,     // It has a frame record, which may be on another stack than the stack pointer.
    kLeftStack,         // The stack no longer leads to its callers, and no record does.
    kMayBeFrameless,    // The top word is the return address if it lies behind a call. If not, it has a frame record.
    kInterpreted,       // A frame of HotSpot's interpreter, which holds its method and its caller's stack pointer.
  };

  int32_t cfa_offset = 0;
  int16_t return_offset = 0;         // From the CFA; 0 if the address is still in the link register.
  int16_t frame_pointer_offset = 0;  // From the CFA; 0 if the register is unchanged.
  Kind kind = Kind::kNone;
  // It comes from the instructions or a frame pointer, not from a table, so what it yields must follow a call.
  bool inferred = false;
  // An inferred rule knows the frame's size from the instructions, and not merely where its frame record is.
  bool measured = false;
  // Just after the system call in clone(), a new thread has its parent's registers but for a result of 0.
  bool root_if_result_is_zero : 1 = false;
  // The function is sure to keep a frame record, so a chain of frame pointers does not skip its caller.
  bool chained : 1 = false;

  bool operator==(const Rule&) const = default;
};

// One DWARF operation as libdw presents it.
struct Operation {
  uint8_t code = 0;
  uint64_t first = 0;
  uint64_t second = 0;
  uint64_t position = 0;  // Its offset in the encoded expression, which branches refer to.
};
using Expression = std::vector<Operation>;

// An expression here yields the address where a value is saved, unless it ends in DW_OP_stack_value or names a
// register. An empty one means that the register is unchanged.
struct FrameRules {
  Expression cfa;  // Yields the value itself.
  Expression return_address;
  std::vector<std::pair<uint8_t, Expression>> registers;
};

}  // namespace stipple
