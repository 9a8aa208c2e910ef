// perf.data holds run-time addresses and mappings, where a profile holds modules and offsets. This goes back: it gives
// each file one made-up range, the same in every process, from which perf works out the true offsets again. The kernel
// and anonymous code keep their real addresses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/profile.h"

namespace stipple::perf_export {

struct Region {
  enum class Kind : uint8_t { kUser, kKernel, kUnmapped };

  Kind kind = Kind::kUser;
  std::string name;
  uint64_t start = 0;
  uint64_t length = 0;
  uint64_t offset = 0;  // In its file; for the kernel, the address of the symbol that ends its name.
};

struct Placement {
  uint64_t address = 0;
  uint32_t region = 0;
  bool in_kernel = false;
  bool inlined = false;
  bool loses_name = false;  // The source gave a name but no address.
};

class AddressLayout {
 public:
  explicit AddressLayout(const Profile& profile);

  const Placement& operator[](FrameId frame) const { return placements_[index_of(frame)]; }
  const std::vector<Region>& regions() const { return regions_; }

 private:
  std::vector<Placement> placements_;
  std::vector<Region> regions_;
};

}  // namespace stipple::perf_export
