// What an input may ask for is bounded by its own size. docs/limits.md states each limit.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace stipple {

// An input is beyond a limit. Unlike damage, that refuses all of it.
class LimitError : public Error {
 public:
  using Error::Error;
};

// How many bytes may be made of an input: a fixed amount, so that small files are never in doubt, and so many for each
// of its own.
struct GrowthLimit {
  std::string_view what;  // As in "its gzip stream expands to".
  uint64_t fixed = 0;
  uint64_t factor = 0;

  // Throws LimitError if `made` is too much for `stored`.
  void check(uint64_t stored, uint64_t made) const {
    if (made > fixed && (made - fixed) / factor > stored) refuse();
  }
  [[noreturn]] void refuse() const;
};

// Throws LimitError if `count` is above `most`. `what` is in the plural, as in "frames in a stack".
inline void check_count(uint64_t count, uint64_t most, std::string_view what) {
  if (count > most) throw LimitError("it has more than {} {}, which is the limit", most, what);
}

}  // namespace stipple
