#include "record/resolving_thread.h"

namespace stipple {
namespace {

// A stack walk cannot know its next word before it has read the last, and would wait for memory at every frame.
void prefetch(Bytes upcoming) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kUsualRecord = 6 << 10;
  for (size_t i = 0; i < std::min(upcoming.size(), kUsualRecord); i += kCacheLine)
    __builtin_prefetch(&upcoming[i], 0, 2);
}

}  // namespace

ResolvingThread::ResolvingThread(RecordQueue& queue, RecordDecoder& decoder, std::function<void()> prepare,
                                 std::function<void()> after_batch)
    : queue_(queue),
      decoder_(decoder),
      prepare_(std::move(prepare)),
      after_batch_(std::move(after_batch)),
      thread_([this] { run(); }) {}

ResolvingThread::~ResolvingThread() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

void ResolvingThread::finish() {
  queue_.close();
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void ResolvingThread::run() {
  std::vector<RecordBatch> batches;
  try {
    prepare_();
    while (queue_.exchange(batches)) {
      for (const RecordBatch& batch : batches) {
        for (ByteReader records(batch.bytes(), std::endian::native); !records.empty();) {
          ByteReader header = records;
          const Bytes record = records.bytes(RecordHeader::read(header).size);
          prefetch(ByteReader(records).rest());
          decoder_.decode(record);
        }
        if (&batch != &batches.back()) after_batch_();
      }
      after_batch_();
    }
  } catch (...) {
    failure_ = std::current_exception();
    failed_ = true;
    // The draining thread may be waiting for room.
    while (queue_.exchange(batches)) {
    }
  }
}

}  // namespace stipple
