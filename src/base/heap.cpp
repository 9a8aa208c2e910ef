#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace stipple {

void prefer_huge_pages() {
  constexpr int kHugeHeap = 30 << 20;
  constexpr int kHugePage = 2 << 20;
  // A run that needs no more than this touches little of it, and should not pay for clearing a whole huge page.
  constexpr int kSmallRun = 2 << 20;
  // One heap for all threads, which also serves large blocks and never shrinks below this size.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, kHugeHeap + kHugePage / 2);
  mallopt(M_TRIM_THRESHOLD, 2 * kHugeHeap);
  void* block = std::malloc(kHugeHeap);
  if (block == nullptr) return;
  const uintptr_t start = (reinterpret_cast<uintptr_t>(block) + kSmallRun + kHugePage - 1) & ~uintptr_t{kHugePage - 1};
  madvise(reinterpret_cast<void*>(start), kHugeHeap - kSmallRun - kHugePage, MADV_HUGEPAGE);
  std::free(block);
}

}  // namespace stipple
