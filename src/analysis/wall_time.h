#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/sample.h"

namespace stipple {

// Books the samples of the first timer and those of waiting to one event, which joins the profile with the first.
class WallTime final : public SampleSink {
 public:
  static constexpr std::string_view kEvent = "wall";

  WallTime(Profile& profile, SampleSink& next) : profile_(profile), next_(next) {}

  void add(const Sample& sample) override;
  // Adds the event if no sample has.
  EventId event();
  // As for DerivedEvents.
  bool displaced_an_event() const { return added_ && index_of(*wall_) + 1 < profile_.events().size(); }

 private:
  bool is_part(EventId event);

  Profile& profile_;
  SampleSink& next_;
  std::vector<bool> parts_;
  bool has_timer_ = false;
  std::optional<EventId> wall_;
  bool added_ = false;
};

// Whether the sample is one stretch of waiting, which ends at its time and lasts its period.
bool is_wait(const Profile& profile, const Sample& sample);
// Throws unless the profile was recorded with its waiting time.
void require_waiting(const Profile& profile);

}  // namespace stipple
