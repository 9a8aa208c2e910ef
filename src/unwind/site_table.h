#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/address.h"
#include "model/profile.h"
#include "unwind/rule.h"

namespace stipple {

// What is cached for one code address.
struct Site {
  FrameId frame{};
  Rule rule;
};

// A site whose rule comes from a table, and finds the return address inside the frame. Nearly all are.
struct PlainSite {
  uint32_t offset = 0;
  FrameId frame{};
  uint32_t cfa_offset : 31 = 0;
  bool from_frame_pointer : 1 = false;
  int16_t return_offset = 0;  // Below 0, unless there is no site here.
  int16_t frame_pointer_offset = 0;

  Site site() const {
    return {frame,
            {static_cast<int32_t>(cfa_offset), return_offset, frame_pointer_offset,
             from_frame_pointer ? Rule::Kind::kFromFramePointer : Rule::Kind::kFromStackPointer}};
  }
};

// The sites of one module by their offset. It is asked once for every frame of every sample, so a plain site and its
// key share 16 bytes: a general hash map takes two cache misses where this takes one.
class SiteTable {
 public:
  // Valid until the next add().
  const PlainSite* find_plain(FileOffset offset) const {
    const PlainSite& slot = slots_[place_of(offset.value)];
    return slot.return_offset != 0 ? &slot : nullptr;
  }
  std::optional<Site> find(FileOffset offset) const;
  // For an offset that is not there yet.
  void add(FileOffset offset, const Site& site);

 private:
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  size_t place_of(uint64_t offset) const {
    size_t place = offset * kGoldenRatio >> shift_;
    while (slots_[place].offset != offset && slots_[place].return_offset != 0) {
      place = (place + 1) & (UINT64_MAX >> shift_);
    }
    return place;
  }

  std::vector<PlainSite> slots_ = std::vector<PlainSite>(2);
  int shift_ = 63;
  size_t plain_count_ = 0;
  absl::flat_hash_map<uint64_t, Site> others_;
};

}  // namespace stipple
