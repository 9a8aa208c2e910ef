#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/function_code.h"

namespace stipple {

// The margin in which a listing's jumps are drawn. Jumps to one target share a line, and short ones run innermost.
class JumpArrows {
 public:
  // Jumps that would need more than `lanes` side by side keep their arrowheads, but get no line.
  JumpArrows(std::span<const Instruction> instructions, size_t lanes, bool unicode);

  // All margins are equally wide, and empty if nothing jumps.
  std::string beside(size_t index) const { return draw(index, true); }
  // For a row of other text above the instruction; `index` may be one past the last.
  std::string above(size_t index) const { return draw(index, false); }

 private:
  enum Stroke : uint8_t { kUp = 1, kDown = 2, kRight = 4 };
  enum End : uint8_t { kSource = 1, kTarget = 2 };

  std::string draw(size_t index, bool on_instruction) const;

  bool unicode_;
  std::vector<std::vector<uint8_t>> lanes_;  // The innermost first; the strokes beside each instruction.
  std::vector<uint8_t> ends_;
};

}  // namespace stipple
