// The events that the kernel knows under the same number on every machine.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace stipple {

struct GenericEvent {
  std::string name;
  uint32_t type = 0;
  uint64_t config = 0;
  std::string_view description;
  std::string_view aliases;  // perf's and OProfile's other names for it, with blanks between.
};

// Software events, then hardware events, then cache events.
std::span<const GenericEvent> generic_events();
std::optional<GenericEvent> find_generic_event(std::string_view name);

}  // namespace stipple
