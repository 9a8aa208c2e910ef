#include "capture/ring_sizes.h"

#include <algorithm>
#include <bit>

namespace stipple {
namespace {

constexpr uint64_t kFullRecord = 1 << 16;
constexpr uint64_t kAllRings = 256 << 20;
constexpr uint64_t kSmallestWantedRing = 512 << 10;  // What any user may lock, by default.
constexpr uint64_t kHighestWatermark = 8 << 20;      // With so many samples, a wake-up costs next to nothing.
constexpr uint64_t kSmallestWindow = 4096;
constexpr uint64_t kFieldsBesideStack = 512;

// How many milliseconds of samples a ring should hold, and must hold before the window shrinks.
constexpr uint64_t kWantedMilliseconds = 64;
constexpr uint64_t kLeastMilliseconds = 8;

}  // namespace

RingSizes RingSizes::wanted(uint64_t rate, size_t cpus) {
  const uint64_t ring = std::min(std::bit_ceil(rate * kFullRecord * kWantedMilliseconds / 1000), kAllRings / 4);
  return within(std::max(std::min(ring, std::bit_floor(kAllRings / cpus)), kSmallestWantedRing), rate);
}

RingSizes RingSizes::within(size_t ring, uint64_t rate) {
  const uint64_t record = ring / std::max<uint64_t>(rate * kLeastMilliseconds / 1000, 4);
  const uint64_t window = record >= kFullRecord
                              ? kFullWindow
                              : (std::max(record, kSmallestWindow + kFieldsBesideStack) - kFieldsBesideStack) / 8 * 8;
  // The smaller the ring, the more of it is kept as slack for a late wake-up.
  const uint64_t milliseconds = ring * 1000 / (rate * window);
  const uint64_t share = milliseconds >= kWantedMilliseconds ? 2 : milliseconds >= kWantedMilliseconds / 2 ? 4 : 8;
  return {ring, static_cast<uint32_t>(window), static_cast<uint32_t>(std::min(ring / share, kHighestWatermark))};
}

}  // namespace stipple
