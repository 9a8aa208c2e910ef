// The stack walk. It takes registers and a copy of the stack and yields frames; it reads nothing else.
//
// What always holds: every frame that it yields is a true one, and a walk that does not reach the outermost frame says
// why. The stack pointer rises at each step, so the copy bounds the number of frames and nothing else does.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/profile.h"
#include "model/quality.h"
#include "model/raw_events.h"
#include "unwind/architecture.h"
#include "unwind/rule.h"
#include "unwind/site_table.h"

namespace stipple {

// The calls that have been met in one mapping.
struct KnownCalls {
  RuntimeAddress start;
  uint64_t size = 0;
  FileOffset offset;  // Of `start`.
  const SiteTable* sites = nullptr;
};

// The code of the process that is being walked. With `in_call`, `address` is the last byte of a call instruction.
class CodeMap {
 public:
  virtual ~CodeMap() = default;
  // Null if no code is there. Valid until the next call.
  virtual const Site* site_at(RuntimeAddress address, bool in_call) = 0;
  // A short cut past site_at() for the mapping that holds `address`; it may be empty. Valid until the next call.
  virtual KnownCalls calls_around(RuntimeAddress /*address*/) { return {}; }
  // Null unless an unwind table covers the address.
  virtual const FrameRules* frame_rules_at(RuntimeAddress address, bool in_call) = 0;
  // False if the code before `address` is known not to be a call.
  virtual bool may_follow_call(ReturnAddress address) = 0;
  // The frame for the method whose description HotSpot keeps at `method`, if it can be named.
  virtual std::optional<FrameId> interpreted_frame(uint64_t /*method*/) { return std::nullopt; }
};

// Appends the frames to `frames`, innermost first. Returns why the stack is cut, or nothing if it is whole.
// `chain` is what the kernel found by following frame pointers at the same moment, if it was asked to.
std::optional<Counter> walk_stack(const Architecture& architecture, const Registers& registers, const UserState& state,
                                  CodeMap& code, std::vector<FrameId>& frames, std::span<const uint64_t> chain = {});

}  // namespace stipple
