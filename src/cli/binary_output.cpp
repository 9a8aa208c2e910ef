#include "cli/binary_output.h"

#include <unistd.h>

#include "base/error.h"

namespace stipple {

Output create_binary_output(const std::string& path) {
  Output output = Output::create(path);
  if (isatty(output.descriptor()) != 0) {
    throw UsageError("a terminal cannot show this binary format; write it to a file or a pipe");
  }
  return output;
}

}  // namespace stipple
