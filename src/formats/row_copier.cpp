#include "formats/row_copier.h"

#include "base/error.h"

namespace stipple {

FunctionId RowCopier::function(FunctionId id) {
  return copy_once(functions_, id, [&] {
    Function row = source_[id];
    row.module = target_.intern(source_[row.module]);
    return target_.intern(row);
  });
}

FrameId RowCopier::frame(FrameId id) {
  return copy_once(frames_, id, [&] {
    Frame row = source_[id];
    row.function = function(row.function);
    return target_.intern(row);
  });
}

StackId RowCopier::stack(StackId id) {
  stacks_.resize(source_.stacks().size());
  for (; !stacks_[index_of(id)]; id = source_[id].callers) pending_.push_back(id);
  StackId copy = *stacks_[index_of(id)];
  for (; !pending_.empty(); pending_.pop_back()) {
    copy = target_.intern(Stack{copy, frame(source_[pending_.back()].frame)});
    stacks_[index_of(pending_.back())] = copy;
  }
  return copy;
}

Bytes RowCopier::payload(Bytes bytes) {
  if (bytes.empty()) return bytes;
  details_.decode(bytes);
  if (details_.branch_frames.empty()) return bytes;
  for (FrameId& end : details_.branch_frames) {
    if (index_of(end) >= source_.frames().size()) throw FormatError("a branch names a frame that the file lacks");
    end = frame(end);
  }
  payload_.clear();
  details_.encode(payload_);
  return payload_.view();
}

}  // namespace stipple
