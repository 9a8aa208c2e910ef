#pragma once

#include <string>

#include "base/output.h"
#include "formats/svg/flame_tree.h"

namespace stipple::svg {

struct Caption {
  std::string title;
  std::string summary;
  std::string unit;  // What the weights count, in the plural.
};

// Draws the boxes that are wide enough to see, and adds all of them as data for the script that zooms and searches.
void draw(const FlameGraph& graph, const Caption& caption, Output& output);

}  // namespace stipple::svg
