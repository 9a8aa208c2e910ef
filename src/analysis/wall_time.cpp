#include "analysis/wall_time.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace stipple {

bool WallTime::is_part(EventId event) {
  while (parts_.size() <= index_of(event)) {
    const Event& next = profile_.events()[parts_.size()];
    // A second timer measures the same time again.
    parts_.push_back(next.name == Event::kWaiting ||
                     (next.is_time() && next.name != kEvent && !std::exchange(has_timer_, true)));
  }
  return parts_[index_of(event)];
}

EventId WallTime::event() {
  if (!wall_) {
    const auto events = profile_.events();
    wall_ = static_cast<EventId>(std::ranges::find(events, kEvent, &Event::name) - events.begin());
    added_ = index_of(*wall_) == events.size();
    if (added_) profile_.append(Event{std::string(kEvent), std::string(Event::kNanoseconds)});
  }
  return *wall_;
}

void WallTime::add(const Sample& sample) {
  if (!is_part(sample.event)) return next_.add(sample);
  Sample booked = sample;
  booked.event = event();
  next_.add(booked);
}

bool is_wait(const Profile& profile, const Sample& sample) {
  if (sample.cpu != kUnknownCpu || sample.count != 1 || sample.time < sample.period) return false;
  return profile[sample.event].name == Event::kWaiting || profile[sample.event].name == WallTime::kEvent;
}

void require_waiting(const Profile& profile) {
  if (std::ranges::count(profile.events(), Event::kWaiting, &Event::name) > 0) return;
  throw Error("this profile has no waiting time; record with 'stipple record --wall'");
}

}  // namespace stipple
