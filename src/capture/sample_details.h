// What a perf sample says beyond its stack.
#pragma once

#include "capture/record_layout.h"
#include "capture/sample_fields.h"
#include "model/details.h"

namespace stipple {

inline bool may_have_details(const RecordHeader& header, const RecordLayout& layout) {
  return (header.misc & PERF_RECORD_MISC_EXACT_IP) != 0 || layout.ibs ||
         layout.has(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |
                    PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_BRANCH_STACK);
}

// Replaces all of `details`. A field that the kernel filled with its word for "not available" is absent.
void read_details(const RecordHeader& header, const SampleFields& fields, const RecordLayout& layout, std::endian order,
                  Details& details);

}  // namespace stipple
