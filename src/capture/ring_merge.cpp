#include "capture/ring_merge.h"

#include <algorithm>
#include <queue>
#include <vector>

namespace stipple {

void merge_rings(std::span<Ring> rings, bool writers_stopped, const std::function<bool(const Ring&)>& take) {
  // Whatever caused a record that the first look finds was complete by then, so the second look finds it too.
  uint64_t limit = writers_stopped ? UINT64_MAX : 0;
  for (Ring& ring : rings) limit = std::max(limit, ring.refresh());

  using Front = std::pair<uint64_t, Ring*>;
  std::priority_queue<Front, std::vector<Front>, std::greater<>> fronts;
  const auto offer = [&](Ring& ring) {
    if (!ring.empty() && ring.time() <= limit) fronts.emplace(ring.time(), &ring);
  };
  for (Ring& ring : rings) {
    ring.refresh();
    offer(ring);
  }
  while (!fronts.empty()) {
    Ring& ring = *fronts.top().second;
    fronts.pop();
    if (!take(ring)) return;
    ring.pop();
    offer(ring);
  }
}

}  // namespace stipple
