#pragma once

#include <string_view>
#include <vector>

#include "pmu/decode/ibs.h"

namespace stipple {

struct ListedIbsSample {
  size_t offset = 0;  // Of its first line.
  IbsRegisters registers;
  IbsGaps gaps{.data = true, .data2 = true};
};

// The samples in text with lines of the form "NAME: HEX", under AMD's names for the registers or perf's. A control
// register starts a sample, as does one that the sample already has. Other lines, and what follows a value, are passed
// over. Throws FormatError.
std::vector<ListedIbsSample> parse_ibs_listing(std::string_view text, uint32_t capabilities, AmdProcessor processor);

}  // namespace stipple
