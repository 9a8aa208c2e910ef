#include "analysis/derived_events.h"

#include <algorithm>

#include "analysis/filter.h"

namespace stipple {

DerivedEvents::DerivedEvents(std::vector<std::string> wanted, Profile& profile, SampleSink& next)
    : wanted_(std::move(wanted)), profile_(profile), next_(next) {
  for (const IbsEvent& event : all_ibs_events()) {
    if (is_event_among(event.name, wanted_)) derived_.push_back({&event});
  }
}

bool DerivedEvents::is_wanted(EventId event) {
  while (wanted_events_.size() <= index_of(event)) {
    wanted_events_.push_back(is_event_among(profile_.events()[wanted_events_.size()].name, wanted_));
  }
  return wanted_events_[index_of(event)];
}

void DerivedEvents::add(const Sample& sample) {
  details_.decode(sample.payload);
  bool booked = false;
  for (auto& [event, id] : derived_) {
    // A profile that was exported with a derived event has it already.
    if (!details_.ibs || details_.ibs->kind != event->kind() || profile_[sample.event].name == event->name) continue;
    if (!id) id = profile_.append(Event{.name = std::string(event->name), .unit = event->adds_cycles ? "cycles" : ""});
    const uint64_t amount = event->amount(*details_.ibs);
    if (amount == 0) continue;
    Sample derived = sample;
    derived.event = *id;
    if (event->adds_cycles) derived.period = amount * sample.count;
    next_.add(derived);
    booked = true;
  }
  if (!booked || is_wanted(sample.event)) next_.add(sample);
}

bool DerivedEvents::displaced_an_event() const {
  const size_t added = std::ranges::count_if(derived_, [](const Derived& derived) { return derived.id.has_value(); });
  return std::ranges::any_of(derived_, [&](const Derived& derived) {
    return derived.id && index_of(*derived.id) + added < profile_.events().size();
  });
}

}  // namespace stipple
