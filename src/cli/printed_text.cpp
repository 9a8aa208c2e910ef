#include "cli/printed_text.h"

#include <sys/mman.h>

#include "base/error.h"

namespace stipple {

std::string printed_text(const std::function<void(Output&)>& print) {
  const Descriptor memory(memfd_create("printed", MFD_CLOEXEC));
  if (!memory) throw Error("cannot make a file in memory: {}", describe_errno());
  Output output = Output::create(memory.path());
  print(output);
  output.flush();
  std::optional<std::string> text = read_file(memory.path());
  if (!text) throw Error("cannot read a file in memory: {}", describe_errno());
  return std::move(*text);
}

}  // namespace stipple
