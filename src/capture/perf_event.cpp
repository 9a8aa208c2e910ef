#include "capture/perf_event.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "capture/procfs.h"
#include "capture/ring.h"
#include "capture/ring_sizes.h"

namespace stipple {
namespace {

constexpr int64_t kLongestKernelChain = 256;
// More than all the other fields of a sample take.
constexpr uint32_t kRoomBesideStack = 4096;
// Where Stipple has no unwinder, the kernel's own walk of the user stack is all there is.
constexpr bool kUnwindsHere = kUserRegisters != 1;

// The registers of an `exact` event hold its instruction's address, so only its callchain tells where the stack is
// from. A plan that has the callchain already asks for its user part, too.
void add_stack_fields(perf_event_attr& attribute, uint32_t window, bool exact) {
  const bool user_chain = exact || (attribute.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  if (kUnwindsHere) {
    attribute.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attribute.sample_regs_user = kUserRegisters;
    // The kernel trims the stack to fit a record's 16-bit size before it adds the interrupt's registers.
    const bool overflows = (attribute.sample_type & PERF_SAMPLE_REGS_INTR) != 0;
    attribute.sample_stack_user = std::min(window, kFullWindow - (overflows ? kRoomBesideStack : 0));
    if (attribute.exclude_kernel && !user_chain) return;
  }
  const int64_t longest_chain = read_number("/proc/sys/kernel/perf_event_max_stack").value_or(PERF_MAX_STACK_DEPTH);
  attribute.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attribute.exclude_callchain_user = kUnwindsHere && !user_chain;
  attribute.exclude_callchain_kernel = attribute.exclude_kernel;
  attribute.sample_max_stack = static_cast<uint16_t>(std::min(longest_chain, kLongestKernelChain));
}

}  // namespace

Descriptor open_perf_event(perf_event_attr attribute, int pid, int cpu, unsigned long flags, int leader) {
  attribute.size = sizeof attribute;
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attribute, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC)));
}

void fail_to_open(const std::string& event, int tid) {
  if (errno == EMFILE) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    // Only a program that records itself keeps its soft limit.
    throw Error("too many open files: each thread takes one for each CPU; {}",
                limit.rlim_cur < limit.rlim_max ? "raise 'ulimit -Sn'" : "raise 'ulimit -Hn', or record its cgroup");
  }
  if ((errno == EACCES || errno == EPERM) && tid >= 0) {
    throw Error("no permission to profile {}: it is another user's, or not dumpable; run as root", tid);
  }
  throw Error("the kernel refuses to open {}: {}", event, describe_errno());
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

perf_event_attr live_attribute(const PlannedEvent& planned, uint32_t window) {
  perf_event_attr attribute = planned.attribute;
  attribute.sample_type |= kLiveFields;
  attribute.sample_id_all = 1;
  attribute.disabled = 1;
  attribute.use_clockid = 1;
  attribute.clockid = dummy_attribute().clockid;
  // With a fixed period, this field would make the kernel sample every occurrence of a software event.
  if (attribute.freq) attribute.sample_type |= PERF_SAMPLE_PERIOD;
  const bool exact =
      planned.backend == Backend::kPebs || planned.backend == Backend::kIbsOp || planned.backend == Backend::kIbsFetch;
  if (attribute.sample_period != 0 && planned.has_stacks) add_stack_fields(attribute, window, exact);
  return attribute;
}

bool runs_on(const PlannedEvent& planned, int cpu) {
  return planned.cpus.empty() || std::ranges::count(parse_cpu_list(planned.cpus), cpu) > 0;
}

Trial make_trial(bool whole_cpus, OpenEvent open) {
  if (!open) {
    open = [](const perf_event_attr& attribute, int pid, int cpu, int leader) {
      return open_perf_event(attribute, pid, cpu, 0, leader);
    };
  }
  return [whole_cpus, open = std::move(open)](std::span<const PlannedEvent> group) {
    const std::string& cpus = group.front().cpus;
    const int cpu = cpus.empty() ? sched_getcpu() : parse_cpu_list(cpus).front();
    std::vector<Descriptor> opened;
    for (const PlannedEvent& planned : group) {
      const int leader = opened.empty() ? -1 : opened.front().get();
      Descriptor descriptor = open(live_attribute(planned, kFullWindow), whole_cpus ? -1 : 0, cpu, leader);
      if (!descriptor) return errno;
      opened.push_back(std::move(descriptor));
    }
    return 0;
  };
}

KernelSupport KernelSupport::probe() {
  // A lack of descriptors says nothing about the kernel.
  const auto try_event = [](const perf_event_attr& attribute, int pid, int cpu) {
    Descriptor event = open_perf_event(attribute, pid, cpu);
    if (!event && errno == EMFILE) fail_to_open("an event", -1);
    return event;
  };
  KernelSupport support;
  // It stays open meanwhile, because the kernel patches its scheduler for the first event and again after the last.
  const Descriptor plain = try_event(dummy_attribute(), 0, -1);
  if (!plain) {
    support.refusal = errno;
    return support;
  }
  const auto accepts = [&](void (*change)(perf_event_attr&)) {
    perf_event_attr attribute = dummy_attribute();
    change(attribute);
    return static_cast<bool>(try_event(attribute, 0, -1));
  };
  support.limits.may_sample_kernel = accepts([](perf_event_attr& attribute) { attribute.exclude_kernel = 0; });
  support.has_build_ids = accepts([](perf_event_attr& attribute) { attribute.build_id = 1; });
  support.has_cgroups = accepts([](perf_event_attr& attribute) { attribute.sample_type = PERF_SAMPLE_CGROUP; });
  support.counts_lost = accepts([](perf_event_attr& attribute) { attribute.read_format = PERF_FORMAT_LOST; });
  support.may_sample_cpus = static_cast<bool>(try_event(dummy_attribute(), -1, sched_getcpu()));
  support.limits.max_frequency = read_number("/proc/sys/kernel/perf_event_max_sample_rate").value_or(INT64_MAX);
  return support;
}

SamplingSite KernelSupport::site(const Machine& machine, bool whole_cpus) const {
  // Without the permission, it is the target that the user should hear about, and not each event.
  return {machine, limits, make_trial(whole_cpus && may_sample_cpus), whole_cpus};
}

std::string KernelSupport::explain_refusal() const {
  const auto paranoid = read_number("/proc/sys/kernel/perf_event_paranoid");
  if (refusal == EACCES && paranoid > 2) {
    return fmt::format(
        "kernel.perf_event_paranoid is {}, which forbids perf events to ordinary users; run as root, or "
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
