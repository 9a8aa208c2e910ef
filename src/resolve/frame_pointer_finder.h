// A blocked thread shows only its stack pointer and its program counter, and code that keeps a frame pointer cannot be
// unwound without that. This works it out from the instructions of the function that set it.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "resolve/address_space.h"
#include "unwind/walk.h"

namespace stipple {

class FramePointerFinder {
 public:
  // Sets the frame pointer in `registers` if the walk will need it and it can be proven. False if only the first holds.
  bool complete(const Architecture& architecture, Registers& registers, const UserState& user,
                const AddressSpace& space, CodeMap& code);

 private:
  std::optional<uint64_t> height_at(const Mapping& mapping, RuntimeAddress address, bool in_call);

  std::map<std::pair<const CodeModule*, FileOffset>, std::optional<uint64_t>> heights_;
};

}  // namespace stipple
