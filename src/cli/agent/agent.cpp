#include "cli/agent/agent.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/process_family.h"
#include "capture/procfs.h"
#include "cli/agent/budget.h"
#include "cli/agent/scrape.h"
#include "cli/agent/segment.h"
#include "cli/agent/surroundings.h"
#include "cli/command.h"

namespace stipple::agent {
namespace {

constexpr uint64_t kLookInterval = 500 * kMillisecond;

Budget::Reading read_clocks() { return {now(), now(CLOCK_PROCESS_CPUTIME_ID)}; }

class Agent {
 public:
  explicit Agent(const Options& options)
      : options_(options),
        store_(options.folder, options.retention),
        budget_(options.budget, options.recording.sampling.frequency) {
    if (!options.recording.target.processes.empty()) family_.emplace(options.recording.target.processes);
    if (options.listen) endpoint_.emplace(*options.listen, std::bind_front(scrape, std::ref(progress_)));
  }
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() { progress_.close(); }

  void run() {
    allow_most_descriptors();
    prune();
    hand_over(open_segment());
    tell_user(fmt::format("profiling {} into {}", options_.recording.target.describe(), options_.folder));
    if (endpoint_) tell_user("serving " + endpoint_->url());
    const uint64_t duration = options_.recording.duration;
    const uint64_t deadline = duration != 0 ? current_->start().time + duration : UINT64_MAX;
    while (wait(deadline)) {
      if (!current_ || is_due()) rotate();
      if (!current_) progress_.advance(now());
      if (now() - pruned_ > options_.rotation) prune();
    }
    if (current_) retire(std::move(current_));
    prune();
  }

 private:
  // Returns whether to go on.
  bool wait(uint64_t deadline) {
    const uint64_t time = now();
    uint64_t until = std::min(deadline, time + kLookInterval);
    if (current_ && failures_ == 0) until = std::min(until, current_->start().time + options_.rotation);
    std::array<pollfd, 2> sources{{{signals_.descriptor(), POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
    const timespec timeout{0, static_cast<long>(stopping_ || until < time ? 0 : until - time)};
    ppoll(sources.data(), sources.size(), &timeout, nullptr);
    eventfd_t ignored = 0;
    eventfd_read(wake_.get(), &ignored);
    if (pass_on_signals(signals_, nullptr)) stopping_ = true;
    if (current_ && current_->has_ended()) retire(std::move(current_));
    return !stopping_ && now() < deadline;
  }

  bool is_due() {
    if (failures_ > 0) return true;
    if (const Surroundings present = Surroundings::of(options_.recording.target); present != surroundings_) {
      current_->note(present.explain_change(surroundings_));
      return true;
    }
    if (current_->is_deleted()) return true;
    const Budget::Reading reading = read_clocks();
    const bool due = budget_.is_overdrawn(reading) || reading.time >= current_->start().time + options_.rotation ||
                     current_->size() >= options_.retention.largest_file() || current_->is_crowded();
    if (due) budget_.end_file(reading);
    if (budget_.is_out_of_reach() && !std::exchange(told_of_budget_, true)) {
      tell_user("over --budget even at 1 Hz; raise it or --rotate, or choose a smaller target");
    }
    return due;
  }

  void rotate() {
    if (current_) adopt_from(*current_);
    if (family_ && family_->members().empty()) {
      tell_user(family_->closed_members().empty() ? "the processes have ended" : describe_closed_members());
      stopping_ = true;
      return;
    }
    std::unique_ptr<Segment> next;
    try {
      next = open_segment();
    } catch (const Error& error) {
      // A CPU on its way out fails only once. After that, the old events may hold what the new ones need.
      if (++failures_ != 2) return;
      tell_user(fmt::format("{}; trying again until it works", error.what()));
      if (current_) retire(std::move(current_));
      return;
    }
    if (std::exchange(failures_, 0) >= 2) tell_user("profiling again");
    hand_over(std::move(next));
  }

  std::unique_ptr<Segment> open_segment() {
    budget_.begin_file(read_clocks());
    RecordOptions recording = options_.recording;
    recording.duration = 0;
    recording.embedded = true;
    recording.sampling.frequency = budget_.rate();
    if (family_) recording.target.family = [this] { return family_->members(); };
    surroundings_ = Surroundings::of(recording.target);
    // CPUs that were never there are a mistake, which the recorder names.
    if (pause_start_ != 0 || current_) surroundings_.leave_out_offline(recording.target.cpus);
    return std::make_unique<Segment>(recording, options_.facts, progress_, [this] { eventfd_write(wake_.get(), 1); });
  }

  void hand_over(std::unique_ptr<Segment> next) {
    if (budget_.rate() < options_.recording.sampling.frequency) {
      next->note("The agent lowered the rate to stay within its budget; each sample weighs more accordingly.");
    }
    if (family_ && !family_->closed_members().empty()) next->note(describe_closed_members());
    if (!current_ && pause_start_ != 0) {
      next->note(fmt::format("The agent could not record for {:.1f} s.", to_seconds(now() - pause_start_)));
    }
    next->begin([&](uint64_t started) {
      // A timer's first sample comes a whole period after its start.
      const uint64_t time = current_ ? current_->end_at(started + kSecond / budget_.rate()) : started;
      const uint64_t date = date_of(time);
      // Setting the clock begins a new series, since dates may then repeat.
      return Segment::Start{time, date, store_.path_for(date), fmt::format("{:x}-{}", date_offset_, getpid())};
    });
    if (auto previous = std::exchange(current_, std::move(next))) retire(std::move(previous));
    current_->take_lead();
    prune();
  }

  std::string describe_closed_members() const {
    std::set<std::string> names;
    for (const int32_t pid : family_->closed_members()) names.insert(thread_name(pid));
    return fmt::format("These descendants are another user's or not dumpable, so only root can sample them: {}.",
                       some_of(names));
  }

  void retire(std::unique_ptr<Segment> segment) {
    segment->finish();
    if (segment->is_deleted()) tell_user(segment->start().path + " was deleted while it was written");
    pause_start_ = now();
    adopt_from(*segment);
    segment.reset();
    malloc_trim(0);
  }

  void adopt_from(Segment& segment) {
    for (const auto& [pid, time] : segment.take_sightings()) family_->adopt(pid, time);
  }

  // Unless the clock has been set, each file begins at the very date at which the last one ends.
  uint64_t date_of(uint64_t time) {
    const uint64_t offset = now(CLOCK_REALTIME) - now();
    if (std::abs(static_cast<int64_t>(offset - date_offset_)) > int64_t{100 * kMillisecond}) date_offset_ = offset;
    return time + date_offset_;
  }

  void prune() {
    store_.prune(current_ ? current_->start().path : "");
    pruned_ = now();
  }

  const Options& options_;
  Signals signals_;  // Before any thread starts.
  Descriptor wake_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  Store store_;
  Progress progress_;
  Budget budget_;
  std::optional<ProcessFamily> family_;
  Surroundings surroundings_;  // When the current segment was opened.
  std::unique_ptr<Segment> current_;
  std::optional<Endpoint> endpoint_;
  uint64_t date_offset_ = 0;
  uint64_t pruned_ = 0;
  uint64_t pause_start_ = 0;  // When the last segment ended.
  uint64_t failures_ = 0;     // To open the next segment, in a row.
  bool told_of_budget_ = false;
  bool stopping_ = false;
};

}  // namespace

void run(const Options& options) {
  // Huge pages speed up a short run, but keep memory that a long one has freed.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  Agent(options).run();
}

}  // namespace stipple::agent
