#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/details.h"
#include "model/sample.h"
#include "pmu/decode/ibs_events.h"

namespace stipple {

// Books each IBS sample to every wanted event of OProfile's whose condition it meets, as OProfile did. A sample stays
// with its own event if it meets none, or if that event is wanted too. An event joins the profile with the first IBS
// sample of its kind.
class DerivedEvents final : public SampleSink {
 public:
  // Of the names in `wanted`, those that are not of a derived event are left to the filter.
  DerivedEvents(std::vector<std::string> wanted, Profile& profile, SampleSink& next);

  // If so, this sink would change nothing.
  bool empty() const { return derived_.empty(); }
  void add(const Sample& sample) override;
  // Whether the profile gained an event of its own after a derived one, which then has another number than its file
  // gives it.
  bool displaced_an_event() const;

 private:
  struct Derived {
    const IbsEvent* event;
    std::optional<EventId> id;
  };

  bool is_wanted(EventId event);

  std::vector<std::string> wanted_;
  Profile& profile_;
  SampleSink& next_;
  Details details_;
  std::vector<Derived> derived_;
  std::vector<bool> wanted_events_;
};

}  // namespace stipple
