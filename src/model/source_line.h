#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "model/profile.h"

namespace stipple {

struct SourceLine {
  std::string file;  // Empty if the line is not known.
  uint32_t number = 0;
};

// How an analysis, which opens no file, asks for the line of a frame.
using LineFinder = std::function<SourceLine(FrameId)>;

}  // namespace stipple
