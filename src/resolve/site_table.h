#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/address.h"
#include "unwind/walk.h"

namespace stipple {

// Sites by their offset. It is asked once for every frame of every sample, mostly with cold caches, so a key and its
// site lie side by side: a general hash map takes two cache misses where this takes one.
class SiteTable {
 public:
  const Site* find(FileOffset offset) const {
    const Slot& slot = slots_[place_of(offset.value)];
    return slot.used() ? &slot.site : nullptr;
  }

  // For an offset that is not there yet. The result is valid until the next call.
  const Site* add(FileOffset offset, const Site& site) {
    if (++size_ * 3 > slots_.size() * 2) grow();
    Slot& slot = slots_[place_of(offset.value)];
    slot = {offset.value, site};
    return &slot.site;
  }

 private:
  static constexpr auto kNoFrame = static_cast<FrameId>(UINT32_MAX);
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  struct Slot {
    uint64_t offset = 0;
    Site site{kNoFrame};

    bool used() const { return site.frame != kNoFrame; }
  };

  size_t place_of(uint64_t offset) const {
    size_t place = offset * kGoldenRatio >> shift_;
    while (slots_[place].offset != offset && slots_[place].used()) place = (place + 1) & (UINT64_MAX >> shift_);
    return place;
  }

  void grow() {
    --shift_;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.used()) slots_[place_of(slot.offset)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  int shift_ = 63;
  size_t size_ = 0;
};

}  // namespace stipple
