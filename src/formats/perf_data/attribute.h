#pragma once

#include <string>

#include "base/bytes.h"
#include "capture/record_layout.h"

namespace stipple::perf_data {

// What matters of a perf_event_attr, whatever its length and byte order.
struct Attribute {
  uint32_t type = 0;
  uint32_t size = 0;
  uint64_t config = 0;
  uint64_t frequency = 0;  // 0 for a fixed period.
  bool excludes_user = false;
  bool excludes_kernel = false;
  bool defers_chains = false;
  uint8_t precision = 0;
  RecordLayout layout;

  // Fields beyond the attribute's own size, or beyond what `reader` has, are zero.
  static Attribute read(ByteReader reader);

  // An event that only collects the records of maps and tasks.
  bool is_dummy() const { return type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_DUMMY; }
  bool is_clock() const { return type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK; }
  // For files that give no name. `pmu` is the name of the type's PMU, or empty.
  std::string generic_name(std::string_view pmu) const;
};

}  // namespace stipple::perf_data
