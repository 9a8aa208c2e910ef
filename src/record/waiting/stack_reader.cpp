#include "record/waiting/stack_reader.h"

#include <cerrno>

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
  // Another thread may have been preempted with the lock. The requests can as well go next time.
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const size_t added = std::erase_if(blocked_since_, [&](const auto& entry) {
    if (entry.second + kLongEnough > time) return false;
    request_locked(entry.first);
    return true;
  });
  lock.unlock();
  if (added > 0) changed_.notify_one();
}

void StackReader::request(int32_t tid) {
  {
    const std::lock_guard lock(mutex_);
    request_locked(tid);
  }
  changed_.notify_one();
}

void StackReader::request_locked(int32_t tid) {
  if (requested_.insert(tid).second) requests_.push_back(tid);
}

std::optional<BlockedThread> StackReader::take(int32_t tid, uint64_t from, uint64_t until) {
  std::optional<BlockedThread> found;
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = readings_.equal_range(tid); entry != end && entry->second.end <= until;) {
    held_ -= entry->second.thread.stack.size();
    if (entry->second.start >= from) found = std::move(entry->second.thread);
    entry = readings_.erase(entry);
  }
  return found;
}

void StackReader::forget_until(uint64_t time) {
  const std::lock_guard lock(mutex_);
  std::erase_if(readings_, [&](const auto& entry) {
    if (entry.second.end > time) return false;
    held_ -= entry.second.thread.stack.size();
    return true;
  });
}

void StackReader::run() {
  make_thread_urgent();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closed_ || !requests_.empty(); });
    if (closed_) return;
    const int32_t tid = requests_.front();
    requests_.pop_front();
    requested_.erase(tid);
    if (held_ > kMostHeld) continue;
    lock.unlock();
    const uint64_t start = now();
    auto thread = BlockedThread::read(tid);
    if (!thread && errno == EPERM) refused_ = true;
    lock.lock();
    if (!thread) continue;
    held_ += thread->stack.size();
    // With the end taken under the lock, a reading that ended before a wait did is here when that wait is resolved.
    readings_.emplace(tid, Reading{start, now(), std::move(*thread)});
  }
}

}  // namespace stipple
