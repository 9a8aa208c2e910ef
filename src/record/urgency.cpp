#include "record/urgency.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace stipple {
namespace {

// The kernel's struct sched_attr, which glibc declares only from 2.41 on.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t runtime = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;
};

bool apply(const SchedulingAttributes& attributes) { return syscall(SYS_sched_setattr, 0, &attributes, 0) == 0; }

}  // namespace

void make_thread_urgent() {
  if (apply({.policy = SCHED_FIFO, .priority = 1})) return;
  // Since Linux 6.12, any thread may ask for a short time slice, and then preempts those with longer ones.
  constexpr uint64_t kShortestSlice = 100'000;
  if (apply({.nice = -20, .runtime = kShortestSlice})) return;
  apply({.nice = getpriority(PRIO_PROCESS, 0), .runtime = kShortestSlice});
}

}  // namespace stipple
