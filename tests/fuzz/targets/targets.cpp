#include "fuzz/targets/targets.h"

#include <sys/mman.h>

namespace stipple::test {

std::vector<FuzzTarget> fuzz_targets() {
  std::vector<FuzzTarget> all;
  for (const auto& some : {format_targets(), code_targets(), syntax_targets()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

Descriptor file_in_memory(Bytes contents) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  require(file && write_all(file.get(), contents), "a file in memory can be written");
  return file;
}

}  // namespace stipple::test
