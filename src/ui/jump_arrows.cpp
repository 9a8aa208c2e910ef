#include "ui/jump_arrows.h"

#include <algorithm>
#include <array>
#include <map>

namespace stipple {
namespace {

// By the strokes of a cell: up 1, down 2, right 4.
constexpr auto kBoxes = std::to_array<const char*>({" ", "│", "│", "│", "─", "└", "┌", "├"});
constexpr auto kPlain = std::to_array<const char*>({" ", "|", "|", "|", "-", "`", ",", "+"});

}  // namespace

JumpArrows::JumpArrows(std::span<const Instruction> instructions, size_t lanes, bool unicode)
    : unicode_(unicode), ends_(instructions.size() + 1) {
  std::map<LinkAddress, size_t> indexes;
  for (size_t i = 0; i < instructions.size(); ++i) {
    if (instructions[i].kind != Instruction::Kind::kAbsent) indexes[instructions[i].address] = i;
  }
  std::map<size_t, std::vector<size_t>> by_target;
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& jump = instructions[i];
    if (jump.kind != Instruction::Kind::kJump || !jump.target || !indexes.contains(*jump.target)) continue;
    const size_t target = indexes.at(*jump.target);
    ends_[i] |= kSource;
    ends_[target] |= kTarget;
    by_target[target].push_back(i);
  }
  // An arrow is the rows that it touches, in order.
  std::vector<std::vector<size_t>> arrows;
  for (auto& [target, rows] : by_target) {
    rows.insert(std::ranges::upper_bound(rows, target), target);
    arrows.push_back(std::move(rows));
  }
  std::ranges::stable_sort(arrows, {}, [](const auto& rows) { return rows.back() - rows.front(); });
  for (const std::vector<size_t>& rows : arrows) {
    auto lane = std::ranges::find_if(lanes_, [&](const std::vector<uint8_t>& cells) {
      return std::all_of(&cells[rows.front()], &cells[rows.back() + 1], [](uint8_t cell) { return cell == 0; });
    });
    if (lane == lanes_.end() && lanes_.size() == lanes) continue;
    if (lane == lanes_.end()) lane = lanes_.emplace(lane, ends_.size());
    for (size_t row = rows.front(); row < rows.back(); ++row) {
      (*lane)[row] |= kDown;
      (*lane)[row + 1] |= kUp;
    }
    for (const size_t row : rows) (*lane)[row] |= kRight;
  }
}

std::string JumpArrows::draw(size_t index, bool on_instruction) const {
  if (lanes_.empty()) return "";
  const auto& glyphs = unicode_ ? kBoxes : kPlain;
  std::string margin;
  int crossing = 0;  // A line that has left an outer lane passes behind the inner ones.
  for (size_t lane = lanes_.size(); lane-- > 0;) {
    const int cell = lanes_[lane][index] & (on_instruction ? kUp | kDown | kRight : kUp);
    margin += glyphs[cell != 0 ? cell : crossing];
    crossing |= cell & kRight;
  }
  const int end = on_instruction ? ends_[index] : 0;
  return margin + ((end & kTarget) != 0 ? ">" : glyphs[end != 0 ? kRight : 0]) + " ";
}

}  // namespace stipple
