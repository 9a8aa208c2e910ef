#pragma once

#include "base/error.h"
#include "formats/stipple/blocks.h"
#include "formats/stipple/callee_history.h"
#include "model/profile.h"

namespace stipple {

// `number` as the id of one of `rows`. Throws FormatError if there is no such row.
template <class Id, class Row>
Id checked_id(uint64_t number, std::span<const Row> rows) {
  if (number >= rows.size()) throw FormatError("row {} is referred to before it is defined", number);
  return static_cast<Id>(number);
}

// Adds the rows of table blocks to a profile.
class TableDecoder {
 public:
  explicit TableDecoder(Profile& profile) : profile_(profile) {}

  void read_events(Columns columns);
  void read_threads(Columns columns);
  void read_modules(Columns columns);
  void read_functions(Columns columns);
  void read_frames(Columns columns);
  void read_stacks(Columns columns);

 private:
  Profile& profile_;
  uint64_t next_function_ = 0;
  uint64_t next_frame_ = 0;
  CalleeHistory history_;
};

}  // namespace stipple
