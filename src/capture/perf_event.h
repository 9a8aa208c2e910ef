// The system call itself, what this kernel understands of it, and what it allows this user.
#pragma once

#include <linux/perf_event.h>

#include <string>

#include "base/file.h"
#include "pmu/plan.h"

namespace stipple {

// As perf_event_open(2), close-on-exec. On failure errno says why.
Descriptor open_perf_event(perf_event_attr attribute, int pid, int cpu, unsigned long flags = 0);

// A disabled event that counts nothing, and that every user who may use perf events at all may open on their own tasks.
perf_event_attr dummy_attribute();

// Found by asking the kernel, never from its version or its settings.
struct KernelSupport {
  int refusal = 0;  // The errno with which it refuses even a process's own events, or 0.
  SamplingLimits limits;
  bool may_sample_cpus = false;  // Whole CPUs and cgroups.
  bool has_build_ids = false;    // In map records, since Linux 5.12.
  bool counts_lost = false;      // PERF_FORMAT_LOST, since Linux 6.0.

  static KernelSupport probe();
  // Why `refusal` happened, and what lifts it.
  std::string explain_refusal() const;
};

}  // namespace stipple
