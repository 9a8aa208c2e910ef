#include "resolve/frame_table.h"

namespace stipple {

FunctionId FrameTable::unnamed_function(ModuleId module, uint64_t address, FileOffset start, Counter cause) {
  return unnamed_function({module, placeholder_name(profile_[module], address), start}, cause);
}

FunctionId FrameTable::unnamed_function(Function function, Counter cause) {
  function.named = false;
  const FunctionId id = profile_.intern(function);
  function_causes_.resize(profile_.functions().size());
  function_causes_[index_of(id)] = cause;
  return id;
}

FrameId FrameTable::frame(FunctionId function, FileOffset offset) {
  return with_cause(profile_.intern(Frame{function, offset}), function);
}

FrameId FrameTable::new_frame(FunctionId function, FileOffset offset) {
  return with_cause(profile_.append(Frame{function, offset}), function);
}

FrameId FrameTable::with_cause(FrameId id, FunctionId function) {
  if (index_of(function) < function_causes_.size() && function_causes_[index_of(function)]) {
    frame_causes_.resize(profile_.frames().size());
    frame_causes_[index_of(id)] = function_causes_[index_of(function)];
  }
  return id;
}

FrameId FrameTable::unmapped_frame(RuntimeAddress address) {
  const ModuleId module = profile_.intern(Module{.kind = ModuleKind::kAnonymous, .path = "[unknown]"});
  const FileOffset offset(address.value);
  return frame(unnamed_function(module, address.value, offset, Counter::kUnnamedUnmapped), offset);
}

void FrameTable::count(std::span<const FrameId> frames) {
  profile_.quality[Counter::kFrames] += frames.size();
  for (const FrameId frame : frames) {
    if (index_of(frame) >= frame_causes_.size()) continue;
    if (const auto cause = frame_causes_[index_of(frame)]) ++profile_.quality[*cause];
  }
}

}  // namespace stipple
