// What a finished recording has lost and missed.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "capture/procfs.h"
#include "record/covering_timers.h"
#include "record/missed_time.h"
#include "record/recorder.h"

namespace stipple {

void Recorder::account(uint64_t sampled_time, uint64_t exits, const TimerWatch& watch) {
  Quality& quality = profile_.quality;
  const Session::Totals totals = session_->read_totals();
  const uint64_t untold = totals.lost - std::min(totals.lost, quality[Counter::kLostRingFull]);
  quality[totals.ended_full ? Counter::kLostRingFull : Counter::kLostByKernel] += untold;

  const std::vector<size_t> timers = covering_timers(session_->plan());
  if (timers.empty()) return;
  const size_t timer = timers.front();
  if (watches_whole_cpus(options_.target)) {
    const uint64_t period = steady_period(session_->plan()[timer]);
    const uint64_t dropped_time = watch.dropped_time(reported_as(session_->plan(), timer));
    if (period != 0) count_missed_time({sampled_time + dropped_time, sampled_time, period}, quality);
    return;
  }
  const perf_event_attr& attribute = session_->plan()[timer].attribute;
  Coverage coverage{.job_time = totals.counts[timer],
                    .sampled_time = sampled_time,
                    .period = attribute.freq ? kSecond / attribute.sample_freq : attribute.sample_period,
                    .open_periods = (attachment_.per_thread ? exits + 1 : 1) * online_cpus().size(),
                    .per_thread = attachment_.per_thread};
  if (timers.size() == 1 && (attribute.exclude_kernel || attribute.exclude_user)) {
    const bool requested = options_.sampling.user_only || support_.limits.may_sample_kernel;
    coverage.exclusion = requested ? Counter::kMissedExcluded : Counter::kMissedKernelForbidden;
  }
  // The event's count misses what a thread uses after its events are closed, and this misses orphans.
  if (options_.target.is_command() && command_->ending()) {
    const Command::Ending& ending = *command_->ending();
    coverage.job_time = std::max(coverage.job_time, ending.user_time + ending.kernel_time);
    coverage.excluded_time = attribute.exclude_kernel ? ending.kernel_time : ending.user_time;
  }
  count_missed_time(coverage, quality);
}

void Recorder::note_ending(Stop stop) {
  Quality& quality = profile_.quality;
  if (descriptor_shortages() != earlier_shortages_) {
    quality.note(
        "Files could not be opened for want of descriptors, which can cost names and stacks; raise 'ulimit -n'.");
  }
  if (stop != Stop::kTargetEnded || !command_ || !command_->ending()) return;
  if (std::string remark = command_->ending()->remark(); !remark.empty()) quality.note(std::move(remark));
  // The record of its exit may be among the lost.
  if (attachment_.job_cgroup && quality[Counter::kLostRingFull] == 0 &&
      std::ranges::count(unfinished_, command_pid()) != 0) {
    quality.note("The command left the cgroup that was sampled; record it with --no-cgroup.");
  }
  if (const std::string names = survivors(); !names.empty()) {
    quality.note(fmt::format("Processes that outlived the command were sampled only until its end: {}.", names));
  }
}

std::string Recorder::survivors() const {
  // Many a helper ends as soon as it notices that it is alone.
  constexpr int kLooks = 20;
  constexpr std::chrono::milliseconds kPause(10);
  constexpr size_t kMostNamed = 10;
  if (unfinished_.empty() || !is_proc_ours()) return "";
  std::vector<int32_t> pids = unfinished_;
  for (int look = 0; look < kLooks && !pids.empty(); ++look) {
    if (look > 0) std::this_thread::sleep_for(kPause);
    std::erase_if(pids, [&](int32_t pid) { return pid == command_pid() || has_ended(pid, true); });
  }
  std::string names;
  for (const int32_t pid : std::span(pids).first(std::min(pids.size(), kMostNamed))) {
    names += fmt::format("{}{} ({})", names.empty() ? "" : ", ", printable(thread_name(pid)), pid);
  }
  return pids.size() > kMostNamed ? fmt::format("{} and {} more", names, pids.size() - kMostNamed) : names;
}

}  // namespace stipple
