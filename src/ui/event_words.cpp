#include "ui/event_words.h"

#include "base/text.h"

namespace stipple {

bool has_own_name(const Event& event) { return event.name != "samples"; }

std::string samples_of(uint64_t samples, const Event& event) {
  return count_of(samples, "sample") + (has_own_name(event) ? " of " + printable(event.name) : "");
}

}  // namespace stipple
