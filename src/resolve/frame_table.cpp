#include "resolve/frame_table.h"

namespace stipple {

FunctionId FrameTable::unnamed_function(ModuleId module, uint64_t address, FileOffset start, Counter cause) {
  return unnamed_function({module, placeholder_name(profile_[module], address), start}, cause);
}

FunctionId FrameTable::unnamed_function(Function function, Counter cause) {
  function.named = false;
  const FunctionId id = profile_.intern(function);
  function_causes_.resize(profile_.functions().size(), kNamed);
  function_causes_[index_of(id)] = cause;
  return id;
}

FrameId FrameTable::frame(FunctionId function, FileOffset offset) {
  const auto [entry, is_new] = shared_frames_.try_emplace({function, offset.value});
  if (is_new) entry->second = new_frame(function, offset);
  return entry->second;
}

FrameId FrameTable::new_frame(FunctionId function, FileOffset offset) {
  const FrameId id = profile_.append(Frame{function, offset});
  if (index_of(function) < function_causes_.size() && function_causes_[index_of(function)] != kNamed) {
    frame_causes_.resize(profile_.frames().size(), kNamed);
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
  frame_causes_.resize(profile_.frames().size(), kNamed);
  // Named and unnamed frames come in no order, so the usual causes are counted without a branch.
  size_t named = 0;
  size_t without_symbol = 0;
  for (const FrameId frame : frames) {
    named += static_cast<size_t>(frame_causes_[index_of(frame)] == kNamed);
    without_symbol += static_cast<size_t>(frame_causes_[index_of(frame)] == Counter::kUnnamedNoSymbol);
  }
  if (named + without_symbol == frames.size()) {
    profile_.quality[Counter::kUnnamedNoSymbol] += without_symbol;
    return;
  }
  for (const FrameId frame : frames) {
    if (const Counter cause = frame_causes_[index_of(frame)]; cause != kNamed) ++profile_.quality[cause];
  }
}

}  // namespace stipple
