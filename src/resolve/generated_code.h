#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>

#include "resolve/frame_table.h"
#include "resolve/jit_names.h"
#include "unwind/architecture.h"
#include "unwind/site_table.h"

namespace stipple {

// The code that one running process has generated, with the frame and the rule of each address met of late.
// All of a function's code has one frame, as its addresses mean nothing once the process has gone.
class GeneratedCode {
 public:
  // `parent` is that of the process that this one was forked from, and may be null.
  GeneratedCode(int32_t pid, uint64_t earliest_start, FrameTable& frames, const GeneratedCode* parent);

  int32_t pid() const { return pid_; }
  JitNames& names() { return *names_; }

  // Comes before each sample. `architecture` is null if there is no unwinder for the process.
  void advance(uint64_t time, const Architecture* architecture);
  // Valid until the next call.
  const Site* site_at(RuntimeAddress address, bool in_call);
  std::optional<FrameId> interpreted_frame(uint64_t method);

 private:
  FrameId frame_named(std::string name);
  Rule rule_in(const JitFunction& function, RuntimeAddress address, bool in_call);
  Rule rule_without_name(RuntimeAddress address, bool in_call);

  int32_t pid_;
  FrameTable& frames_;
  std::shared_ptr<JitNames> names_;
  const Architecture* architecture_ = nullptr;
  JitNames::Changes seen_;
  std::array<absl::flat_hash_map<uint64_t, Site>, 2> sites_;
  bool has_unnamed_sites_ = false;
  bool is_jvm_without_frame_pointers_ = false;

  struct Method {
    std::optional<FrameId> frame;
    uint64_t replaced = UINT64_MAX;  // As in `seen_` when it was last read.
  };
  absl::flat_hash_map<uint64_t, Method> methods_;
};

}  // namespace stipple
