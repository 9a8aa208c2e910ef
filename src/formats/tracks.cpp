#include "formats/tracks.h"

#include <algorithm>
#include <tuple>

namespace stipple {

void Tracks::add(const Sample& sample) {
  const uint32_t number = numbers_({sample.event, sample.thread});
  if (number == tracks_.size()) tracks_.push_back({sample.event, sample.thread});
  tracks_[number].total += Weight::of(sample);
  tracks_[number].rows.push_back({sample.time, Weight::of(sample), sample.stack});
}

std::vector<Track> Tracks::take() {
  for (Track& track : tracks_) {
    if (!std::ranges::is_sorted(track.rows, {}, &Track::Row::time)) {
      std::ranges::sort(track.rows, {}, [](const Track::Row& row) { return std::pair(row.time, row.stack); });
    }
  }
  std::ranges::sort(tracks_, [](const Track& a, const Track& b) {
    return std::tie(a.event, b.total.period, a.thread) < std::tie(b.event, a.total.period, b.thread);
  });
  numbers_ = {};
  return std::move(tracks_);
}

}  // namespace stipple
