#include "formats/event_summary.h"

#include "base/text.h"

namespace stipple {

void EventSummary::add(const Sample& sample) {
  if (index_of(sample.event) >= entries_.size()) entries_.resize(index_of(sample.event) + 1);
  Entry& entry = entries_[index_of(sample.event)];
  if (entry.samples == 0 && sample.count != 0) entry.period_each = sample.period / sample.count;
  entry.samples += sample.count;
  if (sample.period != entry.period_each * sample.count) entry.periods_differ = true;
}

std::optional<EventId> EventSummary::choose_event(const Profile& profile, std::vector<std::string>& notes) const {
  std::optional<EventId> chosen;
  std::string others;
  for (uint32_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].samples == 0) continue;
    if (chosen) {
      others += fmt::format("{}{} of {}", others.empty() ? "" : ", ", count_of(entries_[i].samples, "sample"),
                            profile[EventId{i}].name);
    } else {
      chosen = EventId{i};
    }
  }
  if (!others.empty()) {
    notes.push_back(fmt::format("This format holds one event, so it has {} and leaves out {}; choose with --event.",
                                profile[*chosen].name, others));
  }
  return chosen;
}

uint64_t Weight::*EventSummary::measure(EventId event, const ExportOptions& options) const {
  using enum ExportOptions::Weighting;
  const bool differ = index_of(event) < entries_.size() && entries_[index_of(event)].periods_differ;
  return options.weighting == kPeriod || (options.weighting == kAutomatic && differ) ? &Weight::period
                                                                                     : &Weight::samples;
}

}  // namespace stipple
