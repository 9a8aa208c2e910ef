#include "base/limits.h"

#include "base/text.h"

namespace stipple {

void GrowthLimit::refuse() const {
  throw LimitError("{} more than {} MiB and {} times its size, which is the limit", what, fixed >> 20,
                   with_commas(factor));
}

}  // namespace stipple
