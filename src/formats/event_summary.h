#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/exporter.h"

namespace stipple {

// What a format that holds one event, and one number for each stack, needs to know about all the samples.
class EventSummary {
 public:
  void add(const Sample& sample);

  // The first event that has samples. If others have too, `notes` gets a sentence on them.
  std::optional<EventId> choose_event(const Profile& profile, std::vector<std::string>& notes) const;
  // The field of a Weight that is to be written for `event`.
  uint64_t Weight::*measure(EventId event, const ExportOptions& options) const;

 private:
  struct Entry {
    uint64_t samples = 0;
    uint64_t period_each = 0;
    bool periods_differ = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace stipple
