// A thread that reads the stacks of blocked threads. The draining thread cannot, as memory may have to come from a
// disk, and the resolving thread hears of a wait too late.
//
// Each reading carries the times at which it began and ended. Whoever takes it knows from the switch records whether
// the thread stayed off the CPUs all that while.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "base/thread.h"
#include "capture/blocked_thread.h"
#include "capture/ring_watcher.h"

namespace stipple {

class StackReader final : public RingWatcher {
 public:
  StackReader() : thread_(start_thread([this] { run(); })) {}
  ~StackReader() override;

  // For the draining thread. Asks for each thread that stays blocked.
  void on_record(Bytes record) override;
  void on_drained(uint64_t time) override;

  // The rest is for the resolving thread.
  void request(int32_t tid);
  // A reading that lies wholly between the two times. All of this thread's that ended by `until` are gone afterwards.
  std::optional<BlockedThread> take(int32_t tid, uint64_t from, uint64_t until);
  void forget_until(uint64_t time);
  bool was_refused() const { return refused_; }

 private:
  struct Reading {
    int32_t tid = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    BlockedThread thread;
  };

  void run();
  void read(int32_t tid, std::span<uint8_t> window);
  void collect(uint64_t until);

  // The draining thread's own.
  std::unordered_map<int32_t, uint64_t> blocked_since_;  // Those not yet asked for.
  std::vector<int32_t> due_;

  // The resolving thread's own. It has no priority, so it does next to nothing while it has the lock.
  std::multimap<int32_t, Reading> readings_;
  uint64_t collected_until_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<int32_t> requests_;
  std::vector<Reading> finished_;
  bool closed_ = false;

  std::atomic<size_t> held_ = 0;  // The bytes of all stacks.
  std::atomic<bool> refused_ = false;
  std::thread thread_;
};

}  // namespace stipple
