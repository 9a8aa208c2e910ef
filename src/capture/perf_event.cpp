#include "capture/perf_event.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

namespace stipple {

Descriptor open_perf_event(perf_event_attr attribute, int pid, int cpu, unsigned long flags) {
  attribute.size = sizeof attribute;
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attribute, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC)));
}

perf_event_attr dummy_attribute() {
  perf_event_attr attribute{};
  attribute.type = PERF_TYPE_SOFTWARE;
  attribute.config = PERF_COUNT_SW_DUMMY;
  attribute.disabled = 1;
  attribute.exclude_kernel = 1;
  attribute.exclude_hv = 1;
  // Events can share a ring only if they share a clock.
  attribute.use_clockid = 1;
  attribute.clockid = CLOCK_MONOTONIC;
  return attribute;
}

KernelSupport KernelSupport::probe() {
  KernelSupport support;
  // It stays open meanwhile, because the kernel patches its scheduler for the first event and again after the last.
  const Descriptor plain = open_perf_event(dummy_attribute(), 0, -1);
  if (!plain) {
    support.refusal = errno;
    return support;
  }
  const auto accepts = [](void (*change)(perf_event_attr&)) {
    perf_event_attr attribute = dummy_attribute();
    change(attribute);
    return static_cast<bool>(open_perf_event(attribute, 0, -1));
  };
  support.limits.may_sample_kernel = accepts([](perf_event_attr& attribute) { attribute.exclude_kernel = 0; });
  support.has_build_ids = accepts([](perf_event_attr& attribute) { attribute.build_id = 1; });
  support.counts_lost = accepts([](perf_event_attr& attribute) { attribute.read_format = PERF_FORMAT_LOST; });
  support.may_sample_cpus = static_cast<bool>(open_perf_event(dummy_attribute(), -1, sched_getcpu()));
  support.limits.max_frequency = read_number("/proc/sys/kernel/perf_event_max_sample_rate").value_or(INT64_MAX);
  return support;
}

std::string KernelSupport::explain_refusal() const {
  const auto paranoid = read_number("/proc/sys/kernel/perf_event_paranoid");
  if (refusal == EACCES && paranoid > 2) {
    return fmt::format(
        "kernel.perf_event_paranoid is {}, which forbids profiling to ordinary users; run as root, or "
        "'sudo sysctl kernel.perf_event_paranoid=2'",
        *paranoid);
  }
  if (!paranoid) return "this kernel has no perf events; it needs CONFIG_PERF_EVENTS";
  if (refusal != EACCES && refusal != EPERM && refusal != ENOSYS) {
    return fmt::format("perf_event_open failed: {}", describe_errno(refusal));
  }
  return fmt::format(
      "perf_event_open is refused ({}), as by a container's seccomp filter or a security module; "
      "for Docker, add '--cap-add PERFMON'",
      describe_errno(refusal));
}

}  // namespace stipple
