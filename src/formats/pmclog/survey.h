// The first pass over a log, which finds how far it is sound and how large its addresses are.
#pragma once

#include <optional>
#include <string>

#include "base/input.h"
#include "formats/pmclog/records.h"
#include "formats/pmclog/splitter.h"
#include "model/quality.h"

namespace stipple::pmclog {

struct Damage {
  uint64_t offset;
  std::string cause;
};

// Throws FormatError for a version whose records are not known.
void check_version(const Layout& layout, Quality& quality);
// Sets the word size, and gives `receive` each record in the order of the file.
std::optional<Damage> survey(Input& input, Layout& layout, const Splitter::Receiver& receive);

}  // namespace stipple::pmclog
