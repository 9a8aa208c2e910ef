#include "record/diagnosis.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/running_kernel.h"
#include "capture/cgroup.h"
#include "capture/procfs.h"
#include "capture/session.h"
#include "capture/thread_stopper.h"
#include "pmu/encoding.h"
#include "record/recorder.h"

namespace stipple {
namespace {

std::string paranoid_remedy(int level) { return fmt::format("sudo sysctl kernel.perf_event_paranoid={}", level); }

Capability check_buffers(const KernelSupport& support) {
  const size_t cpus = online_cpus().size();
  const size_t wanted = RingSizes::wanted(kDefaultFrequency, cpus).ring;
  Capability buffers{
      .name = "full-size buffers",
      .remedy = fmt::format("sudo sysctl kernel.perf_event_mlock_kb={}", (wanted + getpagesize()) / 1024)};
  try {
    const RingSizes sizes = Session(plan_recording({}, support).events, support).sizes();
    buffers.available = sizes.ring == wanted;
    buffers.detail =
        fmt::format("{} for each CPU, with a stack window of {}", format_size(sizes.ring), format_size(sizes.window));
  } catch (const Error& error) {
    buffers.detail = error.what();
  }
  return buffers;
}

// Whether the planner can meet `request`, in the planner's own words.
Capability check_plan(std::string name, const SamplingRequest& request, const KernelSupport& support) {
  try {
    const Plan plan = plan_recording({.sampling = request}, support);
    return {std::move(name), plan.events.back().backend != Backend::kSoftware, plan.notes.front()};
  } catch (const Unavailable& refusal) {
    return {std::move(name), false, refusal.reason};
  } catch (const Error& refusal) {
    return {std::move(name), false, refusal.what()};
  }
}

}  // namespace

std::vector<Capability> diagnose() {
  const KernelSupport support = KernelSupport::probe();
  const std::string stop_refusal = ThreadStopper::refusal();
  const bool may_stop = stop_refusal.empty();
  if (support.refusal != 0) {
    const char* by_stops = "commands that record starts, by stopping their threads: slower, and with no kernel frames";
    return {{"your own programs", may_stop, may_stop ? by_stops : stop_refusal},
            {"perf events, for all else", false, support.explain_refusal()}};
  }
  const bool has_names = !running_kernel_symbols().empty();
  return {
      {"your own programs", true, fmt::format("a timer at up to {} Hz", with_commas(support.limits.max_frequency))},
      {"time in the kernel", support.limits.may_sample_kernel, "kernel frames above user frames", paranoid_remedy(1)},
      {"kernel names", has_names, "from /proc/kallsyms",
       geteuid() == 0 ? "sudo sysctl kernel.kptr_restrict=1" : paranoid_remedy(1) + " kernel.kptr_restrict=0"},
      {"CPUs and cgroups", support.may_sample_cpus, "-a, -C and -G", paranoid_remedy(0)},
      {"short-lived processes", support.may_sample_cpus && JobCgroup::create() != nullptr,
       "sampled in proportion, through a cgroup for the job",
       geteuid() == 0 ? "sudo mount -o remount,rw /sys/fs/cgroup" : "sudo stipple record -- COMMAND"},
      {"stacks past unused pages",
       read_number("/proc/sys/kernel/yama/ptrace_scope").value_or(0) < (geteuid() == 0 ? 3 : 2),
       "by reading the job's stack once", "sudo sysctl kernel.yama.ptrace_scope=1"},
      {"stacks of any depth (--whole-stacks)", may_stop, may_stop ? "by stopping deep threads briefly" : stop_refusal},
      check_buffers(support),
      check_plan("hardware counters", {}, support),
      check_plan("loads and stores (--mem)", {.memory = true}, support),
      check_plan("branches (-b)", {.branches = true}, support),
  };
}

}  // namespace stipple
