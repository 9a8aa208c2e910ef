#pragma once

#include <absl/container/flat_hash_map.h>

#include "resolve/address_space.h"
#include "resolve/frame_table.h"
#include "resolve/host.h"

namespace stipple {

// Names kernel addresses. Their frames have the run-time address for an offset.
class KernelCode {
 public:
  struct Site {
    FrameId frame{};
    bool is_exec = false;  // The function is part of execve.
    bool is_exit = false;
  };

  KernelCode(Host& host, FrameTable& frames) : host_(host), frames_(frames) {}

  // Where the kernel and its modules are, if the source says.
  void map(const Mapping& mapping);
  Site site_at(RuntimeAddress address);

 private:
  Site resolve(RuntimeAddress address);

  Host& host_;
  FrameTable& frames_;
  AddressSpace space_;
  absl::flat_hash_map<uint64_t, Site> sites_;
};

}  // namespace stipple
