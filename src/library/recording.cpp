#include <pthread.h>
#include <stipple/stipple.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "formats/stipple/writer.h"
#include "library/summary.h"
#include "record/recorder.h"

namespace stipple::api {
namespace {

constexpr uint64_t kCheckpointInterval = kSecond;

RecordOptions options_for(const RecordingOptions& given) {
  if (given.frequency == 0) throw Error("a recording needs a frequency above 0");
  RecordOptions options{.target = {.processes = {getpid()}}, .sampling = {.frequency = given.frequency}};
  if (!given.events.empty()) options.sampling.events = {given.events};
  options.wall = given.wall;
  options.embedded = true;
  return options;
}

// Threads that are started meanwhile block every signal, so that none that is meant for the program goes to them.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

// From the constructor until stop() returns, the recording's threads own all but the futures.
class Recording::State {
 public:
  State(const std::string& path, const RecordingOptions& options)
      : recorder_(options_for(options), profile_), output_(Output::create(path)) {
    profile_.origin.facts["producer"] = "libstipple " STIPPLE_VERSION;
    std::promise<void> started;
    const std::future<void> start = started.get_future();
    {
      const BlockedSignals blocked;
      ended_ = start_task(&State::run, this, std::move(started));
    }
    start.wait();
    if (!is_on_) ended_.get();
  }
  ~State() {
    recorder_.request_stop();
    if (ended_.valid()) ended_.wait();
  }

  Summary stop() {
    recorder_.request_stop();
    ended_.get();
    return summarise("stipple", profile_, totals_);
  }

 private:
  // A failure before the start breaks the promise, which ends the wait for it as well.
  void run(std::promise<void> started) {
    pthread_setname_np(pthread_self(), "stipple");
    StippleWriter writer(profile_, output_);
    totals_.pass_to(writer);
    uint64_t next_checkpoint = 0;
    recorder_.record(totals_, [&] {
      if (now() < next_checkpoint) return;
      next_checkpoint = now() + kCheckpointInterval;
      writer.checkpoint();
      if (!is_on_.exchange(true)) started.set_value();
    });
    writer.finish();
    output_.finish();
  }

  Profile profile_;
  Recorder recorder_;
  Output output_;
  Totals totals_;
  std::atomic<bool> is_on_ = false;
  std::future<void> ended_;
};

Recording::Recording(const std::string& path, const RecordingOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
Recording::Recording(Recording&& other) noexcept = default;
Recording& Recording::operator=(Recording&& other) noexcept = default;
Recording::~Recording() = default;

Summary Recording::stop() {
  const std::unique_ptr<State> state = std::move(state_);
  if (!state) throw Error("this recording has already been stopped");
  return state->stop();
}

}  // namespace stipple::api
