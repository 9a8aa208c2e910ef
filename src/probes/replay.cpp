#include "probes/replay.h"

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"

namespace stipple::probes {
namespace {

std::optional<EventId> steadiest_event(const Profile& profile) {
  const auto events = profile.events();
  auto found = std::ranges::find_if(events, &Event::is_time);
  if (found == events.end())
    found = std::ranges::find_if(events, [](const Event& event) { return event.frequency != 0; });
  if (found == events.end()) return std::nullopt;
  return static_cast<EventId>(found - events.begin());
}

}  // namespace

Replay::Replay(const Program& program, const Profile& profile, Schedule& schedule, Surroundings& surroundings,
               bool follows_first_sample)
    : program_(program),
      profile_(profile),
      schedule_(schedule),
      surroundings_(surroundings),
      follows_first_sample_(follows_first_sample) {
  if (program.live_use) {
    throw ScriptError(program.live_use->position, "{} needs a live run; recordings do not keep it",
                      program.live_use->text);
  }
}

bool Replay::enables(Probe::Kind kind) const {
  return std::ranges::any_of(program_.probes,
                             [&](const Probe& probe) { return probe.kind == kind && !probe.clauses.empty(); });
}

void Replay::begin(const Sample* first) {
  begun_ = true;
  if (first == nullptr) return schedule_.begin(profile_.origin.start_time, {});
  const Event& event = profile_[first->event];
  // An event that counts something else still has a rate if the kernel steered its period to a frequency.
  const uint64_t interval = event.frequency != 0 ? kSecond / event.frequency
                            : event.is_time()    ? first->period / std::max<uint64_t>(first->count, 1)
                                                 : 0;
  if (interval == 0 && enables(Probe::Kind::kProfile)) {
    surroundings_.warn("the recording does not state its rate, so profile probes fire once for each sample");
  }
  if (first->time == 0 && enables(Probe::Kind::kTick)) {
    surroundings_.warn("the recording has no timestamps, so tick probes never fire");
  }
  surroundings_.target = profile_[first->thread].pid;
  const uint64_t start =
      profile_.origin.start_time != 0 ? std::min(profile_.origin.start_time, first->time) : first->time;
  // A stated rate is only what was asked for: stopping threads and the agent's budget give other periods.
  // Old versions of perf give a timer's samples a period of 1.
  const bool has_periods = event.is_time() && interval != 0 && (event.frequency == 0 || first->period > first->count);
  schedule_.begin(start, {{first->event, interval, has_periods}});
}

void Replay::add(const Sample& sample) {
  if (!event_) event_ = follows_first_sample_ ? sample.event : steadiest_event(profile_).value_or(sample.event);
  if (sample.event != *event_) {
    other_samples_ += sample.count;
    return;
  }
  if (!begun_) begin(&sample);
  schedule_.add(sample);
  if (schedule_.has_exited()) throw Exited();
}

void Replay::finish() {
  if (!begun_) begin(nullptr);
  schedule_.advance(profile_.origin.end_time);
  schedule_.end();
  schedule_.warn_of_cpu_option(surroundings_);
  schedule_.warn_of_repeats(surroundings_);
  if (other_samples_ != 0) {
    surroundings_.warn(fmt::format("the probes followed {}, and passed over {} of other events; choose with --event",
                                   profile_[*event_].name, count_of(other_samples_, "sample")));
  }
}

}  // namespace stipple::probes
