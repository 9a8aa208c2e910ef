// Replaces the samples whose stacks outgrow the kernel's window with stacks that are read from the stopped thread.
//
// The stop comes a moment after the sample. It counts only if it finds the thread still deep, or deep time would go to
// shallow code; otherwise the sample waits for the thread's next stop. One that gets none in time stays as it is, cut.
// Every sample keeps its place in the stream, its time and its weight.
#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "capture/record_decoder.h"
#include "capture/session.h"
#include "record/snapshot_reader.h"
#include "record/stop_account.h"
#include "resolve/host.h"

namespace stipple {

// Has the kernel wake the reader at each sample that may be replaced. Throws UsageError if there are none.
void plan_whole_stacks(const SamplingRequest& request, std::vector<PlannedEvent>& plan);

// It belongs to the draining thread, except for what it adds to the decoder.
class WholeStacks final : private RingWatcher {
 public:
  WholeStacks(Session& session, RecordQueue& queue, RecordDecoder& decoder, ThreadStopper& stopper, Host& host,
              const Quality& quality);

  // Stands for Session::drain.
  Drained drain();
  // Stops no more threads.
  void finish();
  // Once the resolving thread has ended.
  void report(Quality& quality) const;

 private:
  using Snapshot = std::shared_ptr<const StackSnapshot>;
  // A sample that waits for its stack. Null is the answer if there will be none.
  struct Debt {
    uint64_t time;
    std::promise<Snapshot> answer;
  };
  struct Claim {
    int32_t tid;
    uint64_t time;
    std::future<Snapshot> answer;
  };
  struct DeepThread {
    int32_t pid;
    ThreadWatch watch;
    StackArea area;
    std::optional<uint64_t> thread_pointer;  // Known from its first stop on.
    uint64_t window = 0;                     // How much the kernel copies.
    std::deque<Debt> debts;
    bool wants_stop = false;
    StopAccount::Request request;
  };

  void on_record(Bytes record) override;
  void on_drained(uint64_t /*time*/) override {}
  void inspect_sample(Bytes record);
  bool outgrows_window(DeepThread& thread, uint64_t stack_pointer) const;
  void read(StoppedThread& stopped);
  void request_stops();
  // Gives up on the samples from before `time`.
  void write_off(DeepThread& thread, uint64_t time = UINT64_MAX);
  // On the resolving thread.
  void deliver(const RawSample& sample, RawSink& sink);

  Session& session_;
  RecordQueue& queue_;
  ThreadStopper& stopper_;
  Host& host_;
  SnapshotReader reader_;
  StopAccount account_{stopper_};
  std::vector<EventId> events_;  // Those whose samples may be replaced.
  std::map<int32_t, DeepThread> threads_;
  bool finished_ = false;
  uint64_t replaced_ = 0;
  uint64_t replaced_late_ = 0;
  uint64_t left_cut_ = 0;  // The resolving thread's.

  std::mutex mutex_;
  std::deque<Claim> claims_;  // In the order of the stream.
};

}  // namespace stipple
