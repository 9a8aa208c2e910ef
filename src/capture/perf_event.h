// The system call itself, what this kernel understands of it, and what it allows this user.
#pragma once

#include <linux/perf_event.h>

#include <functional>
#include <string>

#include "base/file.h"
#include "pmu/plan.h"

namespace stipple {

// As perf_event_open(2), close-on-exec. On failure errno says why.
Descriptor open_perf_event(perf_event_attr attribute, int pid, int cpu, unsigned long flags = 0, int leader = -1);

// Throws what errno means for the user. `tid` is -1 if the event was not on a thread.
[[noreturn]] void fail_to_open(const std::string& event, int tid);

// A disabled event that counts nothing, and that every user who may use perf events at all may open on their own tasks.
perf_event_attr dummy_attribute();

// The attribute that a recording opens for a planned event, with up to `window` bytes of stack in each sample.
perf_event_attr live_attribute(const PlannedEvent& planned, uint32_t window);

// Whether the event is to be opened on this CPU.
bool runs_on(const PlannedEvent& planned, int cpu);

// Stands for open_perf_event, so that a test can answer in the kernel's place.
using OpenEvent = std::function<Descriptor(const perf_event_attr&, int pid, int cpu, int leader)>;
// Lets the planner try events out on this thread or, with `whole_cpus`, on a CPU. They are never enabled.
Trial make_trial(bool whole_cpus, OpenEvent open = nullptr);

// Found by asking the kernel, never from its version or its settings.
struct KernelSupport {
  int refusal = 0;  // The errno with which it refuses even a process's own events, or 0.
  SamplingLimits limits;
  bool may_sample_cpus = false;  // Whole CPUs and cgroups.
  bool has_build_ids = false;    // In map records, since Linux 5.12.
  bool has_cgroups = false;      // In samples, since Linux 5.7.
  bool counts_lost = false;      // PERF_FORMAT_LOST, since Linux 6.0.

  static KernelSupport probe();
  // This machine, as the planner sees it.
  SamplingSite site(const Machine& machine, bool whole_cpus) const;
  // Why `refusal` happened, and what lifts it.
  std::string explain_refusal() const;
};

}  // namespace stipple
