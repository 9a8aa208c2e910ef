// The events of the processor makers' manuals, through libpfm4. The library is loaded on first use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stipple {

// Whose names count: those of the processor that this runs on, or those of another, by its caps/pmu_name.
struct Processor {
  bool is_local = true;
  std::string pmu_name;
};

struct VendorEncoding {
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
};

struct VendorEvent {
  std::string name;  // "EVENT" or "EVENT.UNIT_MASK".
  std::string description;
};

// Whether libpfm4 is installed.
bool has_vendor_events();
// One encoding for each kind of core that has the event. A name may start with libpfm's name for a processor, as in
// "skl::", and is then understood on any machine. Throws UsageError if the event exists but its settings do not.
std::vector<VendorEncoding> encode_vendor_event(const std::string& name, const Processor& processor);
std::vector<VendorEvent> list_vendor_events(const Processor& processor);

}  // namespace stipple
