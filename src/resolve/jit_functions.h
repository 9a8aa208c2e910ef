#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "model/profile.h"

namespace stipple {

// One piece of generated code.
struct JitFunction {
  RuntimeAddress start;
  RuntimeAddress end;
  std::string name;
  uint64_t code_offset = 0;  // In the jitdump; 0 if it has no copy.
  int32_t frame_size = 0;    // In bytes, with the return address; 0 if it is not known.
  uint64_t confirmed = 0;    // When its runtime was last asked about it.

  // Set once a stack has held it. The instructions are kept, as the process will have gone before its last samples.
  std::optional<FrameId> frame;
  std::vector<uint8_t> instructions;
};

// The functions that one source has named and that are still there.
class JitFunctions {
 public:
  // Replaces all that it overlaps. True if a stack has held any of that.
  bool add(JitFunction function);
  bool remove(RuntimeAddress start, RuntimeAddress end);
  // Null if nothing is there. Valid until the next change.
  JitFunction* find(RuntimeAddress address);

 private:
  std::map<RuntimeAddress, JitFunction> by_end_;
};

// Without what V8 puts before it to tell the compiler, so that a function is one row whichever made its code.
std::string name_without_tier(std::string_view name);

}  // namespace stipple
