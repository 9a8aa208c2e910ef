#pragma once

#include "formats/stipple/blocks.h"
#include "formats/stipple/callee_history.h"
#include "model/profile.h"

namespace stipple {

// Writes the rows that a profile's tables have gained, each table after those that it refers to.
class TableEncoder {
 public:
  TableEncoder(const Profile& profile, BlockWriter& blocks) : profile_(profile), blocks_(blocks) {}

  void write_new_rows();

 private:
  template <size_t kColumns, class Row, class Encode>
  void write_table(BlockKind kind, std::span<const Row> rows, size_t& written, Encode encode);
  void write_frames();
  void write_stacks();

  const Profile& profile_;
  BlockWriter& blocks_;
  size_t events_ = 0;
  size_t threads_ = 0;
  size_t modules_ = 0;
  size_t functions_ = 0;
  size_t frames_ = 0;
  size_t stacks_ = 1;
  // One more than the highest number that has been referred to.
  uint32_t next_function_ = 0;
  uint32_t next_frame_ = 0;
  CalleeHistory history_;
};

}  // namespace stipple
