#include "formats/stipple/without_inlines.h"

namespace stipple {

void WriterWithoutInlines::add(const Sample& sample) {
  // Readers need the start time before the first sample.
  if (copy_.events().empty()) copy_.origin = source_.origin;
  copy_new_rows();
  Sample copy = sample;
  copy.stack = stacks_[index_of(sample.stack)];
  writer_.add(copy);
}

std::vector<std::string> WriterWithoutInlines::finish() {
  copy_new_rows();
  copy_.origin = source_.origin;
  copy_.quality = source_.quality;
  return writer_.finish();
}

void WriterWithoutInlines::copy_new_rows() {
  for (const Event& event : source_.events().subspan(copy_.events().size())) copy_.append(event);
  for (const Thread& thread : source_.threads().subspan(copy_.threads().size())) copy_.append(thread);
  for (const Module& module : source_.modules().subspan(copy_.modules().size())) copy_.append(module);
  for (const Function& function : source_.functions().subspan(copy_.functions().size())) copy_.append(function);
  for (const Frame& frame : source_.frames().subspan(copy_.frames().size())) copy_.append(frame);
  for (const Stack& stack : source_.stacks().subspan(stacks_.size())) {
    const StackId callers = stacks_[index_of(stack.callers)];
    stacks_.push_back(source_.function_of(stack.frame).inlined ? callers : copy_.intern(Stack{callers, stack.frame}));
  }
}

}  // namespace stipple
