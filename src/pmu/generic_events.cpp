#include "pmu/generic_events.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

// In the order of the kernel's numbers.
constexpr auto kCaches =
    std::to_array<std::string_view>({"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"});
constexpr auto kOperations = std::to_array<std::string_view>({"load", "store", "prefetch"});
constexpr auto kOperationPlurals = std::to_array<std::string_view>({"loads", "stores", "prefetches"});

void add_cache_events(std::vector<GenericEvent>& events) {
  for (uint64_t cache = 0; cache < kCaches.size(); ++cache) {
    for (uint64_t operation = 0; operation < kOperations.size(); ++operation) {
      const bool only_read = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
      if (only_read && operation != PERF_COUNT_HW_CACHE_OP_READ) continue;
      if (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE) continue;
      const uint64_t config = cache | operation << 8;
      events.push_back(
          {fmt::format("{}-{}", kCaches[cache], kOperationPlurals[operation]), PERF_TYPE_HW_CACHE, config});
      events.push_back({fmt::format("{}-{}-misses", kCaches[cache], kOperations[operation]), PERF_TYPE_HW_CACHE,
                        config | PERF_COUNT_HW_CACHE_RESULT_MISS << 16});
    }
  }
}

std::vector<GenericEvent> make_events() {
  constexpr uint32_t kSoftware = PERF_TYPE_SOFTWARE;
  constexpr uint32_t kHardware = PERF_TYPE_HARDWARE;
  std::vector<GenericEvent> events = {
      {"cpu-clock", kSoftware, PERF_COUNT_SW_CPU_CLOCK, "The timer: nanoseconds on a CPU", "timer"},
      {"task-clock", kSoftware, PERF_COUNT_SW_TASK_CLOCK, "Nanoseconds on a CPU, by the thread's own clock"},
      {"page-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS, "All page faults", "faults"},
      {"minor-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN, "Page faults that read no disk"},
      {"major-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "Page faults that wait for a disk"},
      {"context-switches", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES, "A thread leaves its CPU", "cs"},
      {"cpu-migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS, "A thread moves to another CPU", "migrations"},
      {"alignment-faults", kSoftware, PERF_COUNT_SW_ALIGNMENT_FAULTS, "Unaligned accesses that the kernel mends"},
      {"emulation-faults", kSoftware, PERF_COUNT_SW_EMULATION_FAULTS, "Instructions that the kernel emulates"},
      {"cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES, "Core cycles, unless halted", "cpu-cycles cpu-clk-unhalted"},
      {"instructions", kHardware, PERF_COUNT_HW_INSTRUCTIONS, "Retired instructions", "inst-retired"},
      {"cache-references", kHardware, PERF_COUNT_HW_CACHE_REFERENCES, "Mostly of the last level", "llc-refs"},
      {"cache-misses", kHardware, PERF_COUNT_HW_CACHE_MISSES, "Mostly of the last level", "llc-misses"},
      {"branches", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "Retired branches",
       "branch-instructions br-inst-retired"},
      {"branch-misses", kHardware, PERF_COUNT_HW_BRANCH_MISSES, "Mispredicted branches", "br-miss-pred-retired"},
      {"bus-cycles", kHardware, PERF_COUNT_HW_BUS_CYCLES, "Cycles of the bus clock"},
      {"stalled-cycles-frontend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "Cycles with nothing to issue",
       "idle-cycles-frontend"},
      {"stalled-cycles-backend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "Cycles with no room to issue",
       "idle-cycles-backend"},
      {"ref-cycles", kHardware, PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at the nominal frequency"},
  };
  add_cache_events(events);
  return events;
}

}  // namespace

std::span<const GenericEvent> generic_events() {
  static const std::vector<GenericEvent> events = make_events();
  return events;
}

std::optional<GenericEvent> find_generic_event(std::string_view name) {
  const auto matches = [name](std::string_view known) { return same_name(known, name); };
  for (const GenericEvent& event : generic_events()) {
    if (matches(event.name) || std::ranges::any_of(split(event.aliases, ' '), matches)) return event;
  }
  return std::nullopt;
}

}  // namespace stipple
