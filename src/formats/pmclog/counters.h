// Samples name a counter, and allocations bind counters to event codes. Counters whose events have one name, as those
// of each CPU do, become one event.
//
// What always holds: a code is checked against a table's size before it indexes it, and an event whose name cannot be
// known is shown by its code.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/given_event_names.h"
#include "formats/pmclog/records.h"
#include "formats/reader.h"

namespace stipple::pmclog {

class Counters {
 public:
  struct Sampled {
    EventId event;
    uint64_t period;
  };

  Counters(const Layout& layout, std::string_view cpu_id, const ReadOptions& options, Profile& profile);

  void allocate(const Record& record);
  Sampled sampled(uint32_t counter);
  const std::string& name_of(uint32_t counter) { return in_use(counter).name; }
  // Takes what a counter counted for a process, up to a context switch or in all.
  void add_count(const Record& record);
  // Puts the counts among the profile's facts.
  void finish();

 private:
  struct Binding {
    std::string name;
    std::string doubt;  // Why the name is only a code, if it is.
    uint64_t period = 1;
    std::optional<EventId> event;
  };
  struct Counts {
    uint64_t at_switches = 0;
    uint64_t at_exits = 0;
  };

  Binding bind(const Record& record);
  Binding bind_index(uint32_t index) const;
  Binding& in_use(uint32_t counter);

  Layout layout_;
  std::string cpu_id_;
  Profile& profile_;
  GivenEventNames given_;
  bool has_tables_;
  std::optional<std::vector<std::string>> table_;
  std::map<uint32_t, Binding> bindings_;
  std::map<std::string, EventId> events_;
  std::map<std::string, Counts> counts_;
};

}  // namespace stipple::pmclog
