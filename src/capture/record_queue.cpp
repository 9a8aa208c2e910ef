#include "capture/record_queue.h"

#include <iterator>
#include <utility>

namespace stipple {
namespace {

void move_all(std::vector<RecordBatch>& from, std::vector<RecordBatch>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from.clear();
}

}  // namespace

uint8_t* RecordQueue::reserve(size_t size) {
  if (filling_.empty() || filling_.back().size + size > RecordBatch::kCapacity) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) move_all(returned_, spare_);
    if (spare_.empty()) {
      if (batch_count_ == kMostBatches) return nullptr;
      ++batch_count_;
      spare_.push_back({std::make_unique_for_overwrite<uint8_t[]>(RecordBatch::kCapacity)});
    }
    filling_.push_back({std::move(spare_.back().memory)});
    spare_.pop_back();
  }
  return &filling_.back().memory[filling_.back().size];
}

void RecordQueue::hand_over_locked() {
  move_all(filling_, ready_);
  handed_over_ = true;
}

void RecordQueue::hand_over() {
  // The other thread may have been preempted with the lock. The records can as well go next time.
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  hand_over_locked();
  lock.unlock();
  changed_.notify_all();
}

void RecordQueue::wait_for_room() {
  std::unique_lock lock(mutex_);
  hand_over_locked();
  changed_.notify_all();
  changed_.wait(lock, [&] { return !returned_.empty(); });
  move_all(returned_, spare_);
}

void RecordQueue::close() {
  const std::lock_guard lock(mutex_);
  hand_over_locked();
  closed_ = true;
  changed_.notify_all();
}

bool RecordQueue::exchange(std::vector<RecordBatch>& batches) {
  std::unique_lock lock(mutex_);
  move_all(batches, returned_);
  changed_.notify_all();
  changed_.wait(lock, [&] { return handed_over_ || closed_; });
  batches.swap(ready_);
  return std::exchange(handed_over_, false);
}

}  // namespace stipple
