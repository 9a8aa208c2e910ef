#include "model/quality.h"

#include <fmt/core.h>

#include <algorithm>

namespace stipple {
namespace {

using enum Counter;
using enum Shortfall;

constexpr auto kCounters = std::to_array<CounterInfo>({
    {kLostRingFull, kLost, "lost_ring_full", "the kernel's buffer was full", "lower -F, or raise 'ulimit -l'"},
    {kLostByKernel, kLost, "lost_by_kernel",
     "the kernel left them out though its buffer had room, as when one sample takes it longer than a period",
     "lower -F, or record on a quieter machine"},
    {kLostByHardware, kLost, "lost_by_hardware", "the processor or its driver dropped them", "lower -F"},
    {kLostByProducer, kLost, "lost_by_producer", "the tool that made this file dropped them",
     "record again at a lower rate or with larger buffers"},
    {kLostUndecodable, kLost, "lost_undecodable", "their records were cut short or made no sense", "record again"},
    {kThrottled, kPaused, "throttled", "samples came faster than the kernel allows",
     "lower -F, or raise kernel.perf_event_max_sample_rate"},

    {kCutWindow, kCut, "cut_window", "the stack was deeper than the part that the kernel copies",
     "their inner frames are right, and 'stipple record --whole-stacks' gets the rest"},
    {kCutUntouchedPage, kCut, "cut_untouched_page", "the kernel's copy stopped at a stack page that was not in memory",
     "Stipple maps such pages once it sees them, so a longer run dilutes these"},
    {kCutOtherStack, kCut, "cut_other_stack", "the callers are on another stack, as under sigaltstack",
     "their inner frames are right; use self time or --bottom-up for them"},
    {kCutNoRule, kCut, "cut_no_rule", "the code has no unwind table and no frame pointer",
     "build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer"},
    {kCutNoBinary, kCut, "cut_no_binary", "a binary was missing, replaced or unreadable",
     "keep the binaries in place and readable; for another tool's file, give --sysroot or --debug-dir"},
    {kCutUnmapped, kCut, "cut_unmapped", "an address was in no known code",
     "record again without lost samples; if it persists, the code's unwind table is wrong"},
    {kCutBadRule, kCut, "cut_bad_rule", "an unwind rule gave an impossible frame",
     "check the .cfi directives of hand-written assembly"},
    {kCutNoUserState, kCut, "cut_no_user_state", "the kernel gave no usable registers",
     "record waits as root, and profile a build for the machine's own architecture"},
    {kCutKernelDepth, kCut, "cut_kernel_depth", "the kernel's own stack was deeper than its limit",
     "raise kernel.perf_event_max_stack"},
    {kCutSkid, kCut, "cut_skid", "the exactly sampled function had returned before the stack was taken",
     "their self time is exact; -e cycles has whole stacks and a less exact instruction"},
    {kCutByProducer, kCut, "cut_by_producer", "the tool that made this file did not finish them",
     "record with 'stipple record'"},

    {kUnnamedNoSymbol, kUnnamed, "unnamed_no_symbol", "their binary has no symbol for them",
     "install its debug symbols, or do not strip it"},
    {kUnnamedNoBinary, kUnnamed, "unnamed_no_binary", "their binary was missing, replaced or unreadable",
     "keep the binaries in place and readable; for another tool's file, give --sysroot or --debug-dir"},
    {kUnnamedKernel, kUnnamed, "unnamed_kernel", "the kernel's symbols were not available",
     "record as root with kernel.kptr_restrict below 2; for another tool's file, give --kallsyms"},
    {kUnnamedAnonymous, kUnnamed, "unnamed_anonymous", "the code was generated at run time",
     "start the runtime under 'stipple record --runtimes all', or have it write a perf map"},
    {kUnnamedUnmapped, kUnnamed, "unnamed_unmapped", "their address was in no known mapping",
     "record again without lost samples; if it persists, a chain of frame pointers led through code that keeps none"},
    {kUnnamedByProducer, kUnnamed, "unnamed_by_producer", "the file gives no name for them",
     "make the file again with the binaries' symbols at hand"},

    {kMissedKernelForbidden, kMissed, "missed_kernel_forbidden", "this user may not sample the kernel",
     "record as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'"},
    {kMissedExcluded, kMissed, "missed_excluded", "it was excluded on request",
     "record without --all-user, --all-kernel, :u or :k"},
    {kMissedShortLives, kMissed, "missed_short_lives", "threads and processes ended before their next sample was due",
     "raise -F, or record a command or a cgroup as root"},
    {kMissedLastPeriod, kMissed, "missed_last_period", "the recording ended before the next sample was due",
     "record for longer, or raise -F"},
    {kMissedLost, kMissed, "missed_lost", "its samples were lost or throttled", "lower -F"},
    {kMissedOther, kMissed, "missed_other",
     "no sample came, as when a hypervisor holds the CPU back or a thread may not be stopped",
     "record on a quieter machine, or for longer"},

    {kUnwoundStacks, kNone, "unwound_stacks"},
    {kFrames, kNone, "frames"},
    {kJobCpuTime, kNone, "job_cpu_time"},
    {kDamagedParts, kNone, "damaged_parts"},
    {kStackWindow, kNone, "stack_window"},
    {kWaitingTime, kNone, "waiting_time"},
    {kWaitingWithoutStack, kNone, "waiting_without_stack",
     "the threads were new, preempted, or woke before they were read", "root gets a stack at every switch"},
    {kStops, kNone, "stops"},
    {kStoppedTime, kNone, "stopped_time"},
    {kShortTransfers, kNone, "short_transfers"},
});
static_assert(kCounters.size() == static_cast<size_t>(kCount));

}  // namespace

std::span<const CounterInfo> all_counters() { return kCounters; }

uint64_t Quality::total(Shortfall shortfall) const {
  uint64_t sum = 0;
  for (const CounterInfo& info : kCounters) {
    if (info.shortfall == shortfall) sum += (*this)[info.counter];
  }
  return sum;
}

void Quality::note_damage(uint64_t offset, std::string_view cause) {
  ++(*this)[kDamagedParts];
  note(fmt::format("The file is incomplete or damaged at offset {}: {}. All before that was read.", offset, cause));
}

void Quality::note(std::string text) {
  // A file can hold a note, or a cause for one, in every few bytes.
  constexpr size_t kMostNotes = 1000;
  if (notes_.size() > kMostNotes) return;
  if (std::find(notes_.begin(), notes_.end(), text) == notes_.end()) {
    notes_.push_back(notes_.size() < kMostNotes ? std::move(text) : "There were more notes than these.");
  }
}

}  // namespace stipple
