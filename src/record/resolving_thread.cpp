#include "record/resolving_thread.h"

#include <chrono>
#include <exception>

#include "base/clock.h"
#include "base/prefetch.h"
#include "base/thread.h"

namespace stipple {
namespace {

constexpr uint64_t kLongestSilence = 50 * kMillisecond;

}  // namespace

ResolvingThread::ResolvingThread(RecordQueue& queue, RecordDecoder& decoder, std::function<void()> prepare,
                                 std::function<void()> after_batch)
    : queue_(queue),
      decoder_(decoder),
      prepare_(std::move(prepare)),
      after_batch_(std::move(after_batch)),
      thread_(start_thread([this] { run(); })) {}

ResolvingThread::~ResolvingThread() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

void ResolvingThread::finish() {
  queue_.close();
  thread_.join();
  end_.get();
}

bool ResolvingThread::finish_within(uint64_t timeout) {
  queue_.close();
  if (end_.wait_for(std::chrono::nanoseconds(timeout)) == std::future_status::timeout) return false;
  finish();
  return true;
}

void ResolvingThread::run() {
  std::vector<RecordBatch> batches;
  try {
    prepare_();
    while (queue_.exchange(batches)) {
      uint64_t last_call = now();
      for (const RecordBatch& batch : batches) {
        batch.for_each([&](Bytes record, Bytes next) {
          prefetch_stack(next);
          decoder_.decode(record);
        });
        if (now() - last_call < kLongestSilence) continue;
        after_batch_();
        last_call = now();
      }
      after_batch_();
    }
    ended_.set_value();
  } catch (...) {
    failed_ = true;
    // The draining thread may be waiting for room.
    while (queue_.exchange(batches)) {
    }
    ended_.set_exception(std::current_exception());
  }
}

}  // namespace stipple
