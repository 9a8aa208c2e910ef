#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "capture/record_decoder.h"
#include "capture/record_queue.h"

namespace stipple {

// The thread that takes records from the queue and decodes them, and so unwinds, names and writes them.
// Until finish() returns it owns the decoder and all that is behind it.
class ResolvingThread {
 public:
  // It calls `prepare` first, and `after_batch` after each hand-over, even an empty one, and now and then in a long
  // one.
  ResolvingThread(RecordQueue& queue, RecordDecoder& decoder, std::function<void()> prepare,
                  std::function<void()> after_batch);
  ResolvingThread(const ResolvingThread&) = delete;
  ResolvingThread& operator=(const ResolvingThread&) = delete;
  ~ResolvingThread();

  bool failed() const { return failed_; }
  // Closes the queue, waits until it is empty, and throws what the thread threw.
  void finish();
  // The same, but returns false if that takes longer than `timeout` nanoseconds.
  bool finish_within(uint64_t timeout);

 private:
  void run();

  RecordQueue& queue_;
  RecordDecoder& decoder_;
  std::function<void()> prepare_;
  std::function<void()> after_batch_;
  std::atomic<bool> failed_ = false;
  std::promise<void> ended_;
  std::future<void> end_ = ended_.get_future();
  std::thread thread_;
};

}  // namespace stipple
