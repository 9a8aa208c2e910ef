// A profile's stacks and frames as a script sees them: a kernel stack and a user stack, program counters, and names in
// DTrace's notation.
//
// A profile keeps where code is in its file, not where it was in memory. So unless a live sample brings its own, a user
// address is made of the module's number and the file offset. Only addresses that were handed out can be named.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/profile.h"

namespace stipple::probes {

// Stands in arg0 when there is no sample, or the sample has no address.
constexpr uint64_t kUnknownPc = UINT64_MAX;

// The innermost `depth` frames of `stack`.
struct StackPart {
  StackId stack = StackId::kEmpty;
  uint32_t depth = 0;
};

// An address in a frame. A caller's is the one that the call returns to.
struct CodePlace {
  FrameId frame{};
  bool is_caller = false;
};

class CodeView {
 public:
  explicit CodeView(const Profile& profile) : profile_(profile) {}

  StackPart part(StackId stack, bool kernel);
  // At most `depth` frames of one side of a stack. Equal frames give the same result, whatever else the stack has.
  StackPart shared_part(StackId stack, bool kernel, uint64_t depth);
  // The frame at `level` from the innermost, if it is code.
  std::optional<CodePlace> place(StackPart part, uint32_t level) const;

  // `actual` is its run-time address, or 0 if that is unknown.
  uint64_t address_of(CodePlace place, uint64_t actual = 0);
  std::optional<CodePlace> find(uint64_t address);
  // Why find() has failed for an address that was handed out; empty if it has not.
  std::string_view naming_failure() const { return naming_failure_; }

  std::string module_name(FrameId frame) const;
  // module`function
  std::string function_name(FrameId frame) const;
  // module`function+0x1f
  std::string place_name(CodePlace place) const;
  // A line for each frame.
  void append_frames(std::string& out, StackPart part, size_t indent) const;

 private:
  struct Split {
    StackId user = StackId::kEmpty;
    uint32_t kernel_depth = 0;
    uint32_t depth = 0;
  };

  const Split& split(StackId stack);
  bool have_same_frames(StackPart first, StackPart second) const;
  // Returns false if the address already stands for other code.
  bool claim(uint64_t address, CodePlace place);

  const Profile& profile_;
  std::vector<Split> splits_{{}};
  std::unordered_map<uint64_t, StackId> shared_;                   // By stack and depth.
  std::unordered_multimap<uint64_t, StackPart> by_hash_;           // Of their frames.
  std::vector<uint64_t> addresses_;                                // Two for each frame; 0 until it is asked for.
  std::unordered_map<uint64_t, std::optional<CodePlace>> places_;  // Empty where two processes disagree.
  std::string_view naming_failure_;
};

}  // namespace stipple::probes
