#pragma once

#include <optional>

#include "model/sample.h"
#include "probes/firing.h"
#include "probes/schedule.h"

namespace stipple::probes {

// Feeds a recording to a schedule. What it needs to know of the recording it learns at the first sample.
class Replay final : public SampleSink {
 public:
  // Thrown by add() once the script has called exit(), so that the rest is not read.
  struct Exited {};

  // Profile probes follow the first timer, or else event with a rate, unless `follows_first_sample`, as when a filter
  // has chosen. It sets the target of `surroundings` to the process of the first sample.
  Replay(const Program& program, const Profile& profile, Schedule& schedule, Surroundings& surroundings,
         bool follows_first_sample);

  void add(const Sample& sample) override;
  // Fires the ticks up to the recording's end, and END.
  void finish();

 private:
  void begin(const Sample* first);
  bool enables(Probe::Kind kind) const;

  const Program& program_;
  const Profile& profile_;
  Schedule& schedule_;
  Surroundings& surroundings_;
  bool follows_first_sample_;
  std::optional<EventId> event_;
  bool begun_ = false;
  uint64_t other_samples_ = 0;
};

}  // namespace stipple::probes
