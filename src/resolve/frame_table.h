#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "model/profile.h"
#include "model/quality.h"

namespace stipple {

// Adds the resolver's frames to a profile, and remembers why some have no name.
class FrameTable {
 public:
  explicit FrameTable(Profile& profile) : profile_(profile) {}

  Profile& profile() { return profile_; }

  // A function called "module+0xADDRESS".
  FunctionId unnamed_function(ModuleId module, uint64_t address, FileOffset start, Counter cause);
  FunctionId unnamed_function(Function function, Counter cause);
  FrameId frame(FunctionId function, FileOffset offset);
  // The same without a look-up, for a caller that keeps its frames and asks for each only once.
  FrameId new_frame(FunctionId function, FileOffset offset);
  // The frame for an address that is in no known mapping.
  FrameId unmapped_frame(RuntimeAddress address);

  // Counts the frames of one sample, and those among them that have no name.
  void count(std::span<const FrameId> frames);

 private:
  static constexpr Counter kNamed = Counter::kFrames;  // In place of a cause.

  Profile& profile_;
  // Those that frame() made. The profile's own look-up would first index all the others, which are many more.
  absl::flat_hash_map<std::pair<FunctionId, uint64_t>, FrameId> shared_frames_;
  std::vector<Counter> function_causes_;
  std::vector<Counter> frame_causes_;
};

}  // namespace stipple
