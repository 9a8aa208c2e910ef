#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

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
  void map(KernelMapping mapping);
  void unmap(RuntimeAddress start, RuntimeAddress end);
  Site site_at(RuntimeAddress address);

 private:
  const KernelMapping* mapping_at(RuntimeAddress address) const;
  Site resolve(RuntimeAddress address);

  Host& host_;
  FrameTable& frames_;
  std::vector<KernelMapping> mappings_;
  absl::flat_hash_map<uint64_t, Site> sites_;
  absl::flat_hash_map<std::pair<const KernelMapping*, uint64_t>, FunctionId> functions_;  // By their starts.
};

}  // namespace stipple
