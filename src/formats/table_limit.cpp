#include "formats/table_limit.h"

#include "base/limits.h"

namespace stipple {

void TableLimit::expect(uint64_t spent, uint64_t more) const {
  constexpr GrowthLimit kLimit{"its tables would take", 256 << 20, 1024};
  kLimit.check(stored_, spent + more + profile_.frames().size_bytes() + profile_.stacks().size_bytes());
}

void TableLimit::count_rows() {
  for (; modules_ < profile_.modules().size(); ++modules_) {
    const Module& row = profile_.modules()[modules_];
    spent_ += sizeof row + row.path.size() + row.build_id.size();
  }
  for (; functions_ < profile_.functions().size(); ++functions_) {
    const Function& row = profile_.functions()[functions_];
    spent_ += sizeof row + row.name.size() + row.source.size();
  }
  for (; threads_ < profile_.threads().size(); ++threads_) {
    const Thread& row = profile_.threads()[threads_];
    spent_ += sizeof row + row.name.size() + row.process_name.size() + row.cgroup.size();
  }
  check_count(profile_.events().size(), kMostEvents, "events");
  expect(spent_, 0);
}

}  // namespace stipple
