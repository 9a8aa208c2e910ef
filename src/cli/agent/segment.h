// One file of an agent, and the recording that fills it.
//
// Each segment has its own events, tables and open binaries, so nothing that grows outlives a file, and each starts
// with the CPUs, the cgroup and the rate of its moment. A segment records for a little while beside the one before,
// until it knows the running processes. Then one time is chosen: earlier samples count only in the old file, and the
// rest only in the new.
//
// The agent's thread calls all that is public. The recorder drains on a thread of the segment's, and writes on a third.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "cli/agent/progress.h"
#include "formats/stipple/writer.h"
#include "model/labels.h"
#include "record/recorder.h"

namespace stipple::agent {

class Segment final : private SampleSink {
 public:
  struct Start {
    uint64_t time = 0;
    uint64_t date = 0;
    std::string path;
    std::string series;
  };
  // Gets the time at which the events were started.
  using ChooseStart = std::function<Start(uint64_t)>;
  struct Sighting {
    int32_t pid;
    uint64_t time;
  };

  // Opens the events. `on_end` is called from another thread once the recording has ended, for whatever reason.
  Segment(RecordOptions options, const Facts& facts, Progress& progress, std::function<void()> on_end);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment() override;

  // Starts recording, and returns when the file has begun. Meanwhile it calls `choose`, on another thread.
  void begin(const ChooseStart& choose);
  // From now on it tells the progress, because all earlier files are complete.
  void take_lead() { leads_ = true; }
  // Chooses the time at which the file ends: `earliest`, unless that has passed.
  uint64_t end_at(uint64_t earliest);
  // Waits for that time, completes the file, and throws what the recording threw.
  void finish();

  // Adds a sentence to the file's verdict.
  void note(std::string text);
  // The processes that were sampled since the last call, if the target is a family.
  std::vector<Sighting> take_sightings();

  const Start& start() const { return start_; }
  uint64_t size() const { return size_; }
  // Whether threads that came and went have filled the tables, which only a new file empties.
  bool is_crowded() const { return crowded_; }
  bool is_deleted() const;
  bool has_ended() const { return ended_; }

 private:
  void add(const Sample& sample) override;
  void record(const ChooseStart& choose);
  void open_file(const ChooseStart& choose);
  void checkpoint_if_due();
  uint64_t within_file(uint64_t time);
  void write_notes();
  void stop();

  Progress& progress_;
  std::function<void()> on_end_;
  bool keeps_sightings_;
  Profile profile_;
  Recorder recorder_;

  // The writing thread's own.
  Start start_;
  std::optional<Output> output_;
  Progress::File file_;
  std::optional<StippleWriter> writer_;
  uint64_t next_checkpoint_ = 0;
  size_t threads_sighted_ = 0;

  std::mutex mutex_;
  uint64_t end_ = UINT64_MAX;
  std::vector<std::string> notes_;
  std::vector<Sighting> sightings_;

  size_t early_threads_ = 0;
  std::atomic<bool> crowded_ = false;
  std::atomic<uint64_t> size_ = 0;
  std::atomic<bool> leads_ = false;
  std::atomic<bool> ended_ = false;
  std::promise<void> begun_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace stipple::agent
