// The parts of Recorder that stop threads.

#include <poll.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "record/recorder.h"
#include "record/resolving_thread.h"
#include "record/stop_sampler.h"
#include "record/urgency.h"
#include "resolve/live_host.h"
#include "resolve/resolver.h"

namespace stipple {
namespace {

constexpr uint64_t kHandOverInterval = 200 * kMillisecond;

// Whether stops can give what was asked for: where a command spends its CPU time, in either mode.
bool can_do_without_events(const RecordOptions& options) {
  const SamplingRequest& request = options.sampling;
  const auto is_clock = [](const std::string& event) { return event == "cpu-clock" || event == "task-clock"; };
  return options.may_do_without_events && !options.wall && options.target.is_command() && request.events.size() <= 1 &&
         std::ranges::all_of(request.events, is_clock) && !request.user_only && !request.kernel_only &&
         !request.memory && !request.transactions && request.load_latency == 0 && request.branch_kinds() == 0;
}

uint64_t frequency_of(const SamplingRequest& request) {
  return request.period != 0 ? 0 : request.frequency != 0 ? request.frequency : kDefaultFrequency;
}

}  // namespace

bool Recorder::prepare_stops() {
  const bool without_events = support_.refusal != 0 && can_do_without_events(options_);
  if (!without_events && (!options_.whole_stacks || support_.refusal != 0)) return false;
  if (!options_.target.is_command()) throw UsageError("--whole-stacks works only on a command that record starts");
  if (!command_) throw UsageError("nothing to record: give a command");
  if (const std::string refusal = ThreadStopper::refusal(); !refusal.empty()) {
    if (!without_events) throw Error("--whole-stacks cannot stop threads: {}", refusal);
    throw Error("{}. Nor can threads be stopped instead: {}", support_.explain_refusal(), refusal);
  }
  stopper_ = std::make_unique<ThreadStopper>(command_->pid());
  if (!without_events) return false;
  allow_most_descriptors();
  const SamplingRequest& request = options_.sampling;
  profile_.append(Event{request.events.empty() ? "cpu-clock" : request.events.front(), std::string(Event::kNanoseconds),
                        frequency_of(request)});
  describe_origin();
  return true;
}

Recorder::Stop Recorder::record_without_events(SampleSink& sink, const std::function<void()>& tick) {
  const SamplingRequest& request = options_.sampling;
  StopSampler sampler(*stopper_, request.period != 0 ? request.period : kSecond / frequency_of(request),
                      profile_.quality);
  LiveHost host;
  const auto resolver = Resolver::create(host, profile_, sink);
  const uint64_t start = profile_.origin.start_time = now();
  profile_.origin.start_date = now(CLOCK_REALTIME);
  // No record passes through these: a hand-over only wakes the other thread.
  const RecordLayouts layouts;
  RecordDecoder decoder(layouts, *resolver);
  RecordQueue queue;
  // A tick makes the file, which a command that cannot be run must not replace.
  std::atomic<bool> running = false;
  ResolvingThread resolving(
      queue, decoder, [] {},
      [&] {
        if (!running) return;
        sampler.deliver(*resolver);
        tick();
      });
  make_thread_urgent();
  command_->release();
  command_->confirm_start();
  running = true;

  const uint64_t deadline = options_.duration != 0 ? start + options_.duration : UINT64_MAX;
  const auto sample_until_stopped = [&] {
    for (uint64_t due = start; now() < deadline && !stop_requested_;) {
      const uint64_t next_tick = sampler.step();
      if (command_->ending()) return Stop::kTargetEnded;
      if (resolving.failed()) return Stop::kFailed;
      const uint64_t time = now();
      if (sampler.take_urgency() || time >= due) {
        queue.hand_over();
        due = time + kHandOverInterval;
      }
      const uint64_t rest = std::max(std::min({next_tick, due, deadline}), time) - time;
      const timespec limit{0, static_cast<long>(rest)};
      pollfd signals{signals_.descriptor(), POLLIN, 0};
      if (ppoll(&signals, 1, &limit, nullptr) > 0 && pass_on_signals(signals_, command_.get())) {
        return Stop::kInterrupted;
      }
    }
    return Stop::kTimeUp;
  };
  const Stop stop = sample_until_stopped();
  const uint64_t end_time = now();
  sampler.finish();
  finish_resolving(resolving);
  profile_.origin.end_time = end_time;
  const auto& ending = command_->ending();
  sampler.report(stop == Stop::kTargetEnded ? ending->user_time + ending->kernel_time : 0, support_.explain_refusal(),
                 profile_.quality);
  note_ending(stop);
  return stop;
}

}  // namespace stipple
