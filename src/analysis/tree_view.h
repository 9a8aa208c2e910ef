#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/tally.h"

namespace stipple {

struct TreeOptions {
  // From the functions that ran to their callers, rather than from the outermost frames to their callees.
  bool inverted = false;
  // If given, the tree starts at this function, and holds only its callees or, inverted, its callers.
  std::string root;
};

struct TreeRow {
  std::optional<FunctionId> function;  // Nothing for the samples without a stack.
  uint32_t depth = 0;
  Weight self;  // The samples of `total` that were taken in this very frame.
  Weight total;
};

// The tree in the order in which it is printed, heaviest branch first. A function that calls itself directly is one
// row.
std::vector<TreeRow> tree_view(const Profile& profile, std::span<const TallyRow> tally, const TreeOptions& options);

}  // namespace stipple
