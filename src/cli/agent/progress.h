#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace stipple::agent {

// How far the files are complete, on the samples' clock. The threads that write them tell it, and scrapes wait for it.
class Progress {
 public:
  // Whether writing all samples before `time` would end a wait.
  bool is_awaited(uint64_t time) {
    const std::lock_guard lock(mutex_);
    return !awaited_.empty() && *awaited_.begin() <= time;
  }

  void advance(uint64_t time) {
    const std::lock_guard lock(mutex_);
    written_ = std::max(written_, time);
    changed_.notify_all();
  }

  // Ends every wait, now and later.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  // Returns whether all samples before `time` are in the files.
  bool wait_for(uint64_t time) {
    std::unique_lock lock(mutex_);
    const auto entry = awaited_.insert(time);
    changed_.wait(lock, [&] { return closed_ || written_ >= time; });
    awaited_.erase(entry);
    return written_ >= time;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multiset<uint64_t> awaited_;
  uint64_t written_ = 0;
  bool closed_ = false;
};

}  // namespace stipple::agent
