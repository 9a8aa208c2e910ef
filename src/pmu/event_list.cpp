#include "pmu/event_list.h"

#include <fmt/format.h>

#include "pmu/encoding.h"
#include "pmu/generic_events.h"

namespace stipple {
namespace {

bool can_count(const std::string& name, const SamplingSite& site) {
  try {
    plan_counting({.events = {name}}, site);
    return true;
  } catch (const Unavailable&) {
    return false;
  }
}

void add_own_events(const Pmu& pmu, std::vector<ListedEvent>& events) {
  for (const std::string& name : pmu.event_names()) {
    const PmuEvent event = pmu.event(name).value_or(PmuEvent{});
    events.push_back({fmt::format("{}/{}/", pmu.name(), name), "pmu",
                      fmt::format("{}{}{}", event.terms, event.unit.empty() ? "" : ", in " + event.unit,
                                  pmu.is_shared() ? "; only for 'stat -a'" : "")});
  }
  if (const std::vector<std::string> terms = pmu.terms(); !terms.empty()) {
    const char* what = pmu.name() == "ibs_op"      ? "Micro-ops, by AMD IBS. "
                       : pmu.name() == "ibs_fetch" ? "Fetches, by AMD IBS. "
                                                   : "";
    events.push_back({pmu.name() + "//", "pmu", fmt::format("{}Terms: {}", what, fmt::join(terms, ", "))});
  }
}

}  // namespace

std::vector<ListedEvent> list_events(const SamplingSite& site) {
  const bool has_counters = !site.machine.cores().empty();
  std::vector<ListedEvent> events;
  for (const GenericEvent& event : generic_events()) {
    const bool software = event.type == PERF_TYPE_SOFTWARE;
    if (!software && !(has_counters && can_count(event.name, site))) continue;
    events.push_back({event.name,
                      software                           ? "software"
                      : event.type == PERF_TYPE_HARDWARE ? "hardware"
                                                         : "cache",
                      std::string(event.description)});
  }
  for (const std::string& name : site.machine.pmu_names()) add_own_events(*site.machine.pmu(name), events);
  if (!has_counters) return events;
  for (VendorEvent& event : list_vendor_events(processor_of(site.machine))) {
    events.push_back({std::move(event.name), "vendor", std::move(event.description)});
  }
  return events;
}

}  // namespace stipple
