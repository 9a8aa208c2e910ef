#pragma once

#include <map>
#include <memory>

#include "formats/given_stacks.h"
#include "formats/reader.h"
#include "resolve/foreign_host.h"

namespace stipple {

// Names the frames that a file gives only as a place in a module, from the binaries that can be found here.
class AddressNames {
 public:
  AddressNames(const ReadOptions& options, GivenStacks& stacks);

  // In the kernel, `offset` is the run-time address.
  FrameId frame(ModuleId id, FileOffset offset);

 private:
  GivenStacks& stacks_;
  ForeignHost host_;
  // Without the user's list, nothing shows which kernel the addresses are in.
  bool has_kallsyms_;
  std::map<ModuleId, std::unique_ptr<Binary>> binaries_;
};

}  // namespace stipple
