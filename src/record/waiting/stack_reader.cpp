#include "record/waiting/stack_reader.h"

#include <algorithm>
#include <cerrno>

#include "capture/ring_sizes.h"
#include "capture/switch_record.h"
#include "record/urgency.h"

namespace stipple {
namespace {

// Most waits are over by then. With the draining interval on top, it leaves most of a 20 ms wait to be late in.
constexpr uint64_t kLongEnough = 2 * kMillisecond;
constexpr size_t kMostHeld = 256 << 20;

}  // namespace

StackReader::~StackReader() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void StackReader::on_record(Bytes record) {
  const auto change = SwitchRecord::read(record);
  if (!change) return;
  if (change->leaves && !change->preempted && change->tid > 0) {
    blocked_since_[change->tid] = change->time;
  } else {
    blocked_since_.erase(change->tid);
  }
}

void StackReader::on_drained(uint64_t time) {
  std::erase_if(blocked_since_, [&](const auto& entry) {
    if (entry.second + kLongEnough > time) return false;
    due_.push_back(entry.first);
    return true;
  });
  if (due_.empty()) return;
  // Another thread may have been preempted with the lock. The requests can as well go next time.
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  requests_.insert(requests_.end(), due_.begin(), due_.end());
  lock.unlock();
  due_.clear();
  changed_.notify_one();
}

void StackReader::request(int32_t tid) {
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(tid);
  }
  changed_.notify_one();
}

void StackReader::collect(uint64_t until) {
  if (until < collected_until_) return;
  std::vector<Reading> finished;
  {
    const std::lock_guard lock(mutex_);
    finished.swap(finished_);
    collected_until_ = now();
  }
  for (Reading& reading : finished) readings_.emplace(int32_t{reading.tid}, std::move(reading));
}

std::optional<BlockedThread> StackReader::take(int32_t tid, uint64_t from, uint64_t until) {
  collect(until);
  std::optional<BlockedThread> found;
  for (auto [entry, end] = readings_.equal_range(tid); entry != end && entry->second.end <= until;) {
    held_ -= entry->second.thread.stack.size();
    if (entry->second.start >= from) found = std::move(entry->second.thread);
    entry = readings_.erase(entry);
  }
  return found;
}

void StackReader::forget_until(uint64_t time) {
  collect(time);
  std::erase_if(readings_, [&](const auto& entry) {
    if (entry.second.end > time) return false;
    held_ -= entry.second.thread.stack.size();
    return true;
  });
}

void StackReader::read(int32_t tid, std::span<uint8_t> window) {
  const uint64_t start = now();
  auto thread = BlockedThread::read(tid, window);
  if (!thread && errno == EPERM) refused_ = true;
  if (!thread) return;
  held_ += thread->stack.size();
  // With the end taken under the lock, every reading that ended before a collection is in it.
  const std::lock_guard lock(mutex_);
  finished_.push_back({tid, start, now(), std::move(*thread)});
}

void StackReader::run() {
  make_thread_urgent();
  std::vector<uint8_t> window(kFullWindow);
  for (std::vector<int32_t> tids;; tids.clear()) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return closed_ || !requests_.empty(); });
      if (closed_) return;
      tids.swap(requests_);
    }
    // If this thread has fallen behind, only a thread's latest wait can still be read.
    std::ranges::sort(tids);
    tids.erase(std::unique(tids.begin(), tids.end()), tids.end());
    for (const int32_t tid : tids) {
      if (held_ < kMostHeld) read(tid, window);
    }
  }
}

}  // namespace stipple
