// The buffer that the kernel fills for one CPU. The kernel moves the head, and the draining thread the tail.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "capture/copy_crew.h"
#include "capture/record_layout.h"
#include "capture/stack_tops.h"

namespace stipple {

// Every live event has these fields, so that a record's identity and time are in known places.
constexpr uint64_t kLiveFields =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

// Every general register and the program counter, in perf's numbers: unwind rules may name any of them.
#if defined(__x86_64__)
constexpr uint64_t kUserRegisters = 0xff01ff;
constexpr size_t kStackPointerIndex = 7;
#elif defined(__aarch64__)
constexpr uint64_t kUserRegisters = 0x1ffffffff;
constexpr size_t kStackPointerIndex = 31;
#else
constexpr uint64_t kUserRegisters = 1;
constexpr size_t kStackPointerIndex = 1;
#endif

class Ring {
 public:
  // `data` has a power of two for its size.
  Ring(perf_event_mmap_page& control, Bytes data) : control_(&control), data_(data), tail_(control.data_tail) {}

  // Takes in what the kernel has written since the last call, and returns the latest time seen so far.
  uint64_t refresh();
  bool empty() const { return tail_ == head_; }

  // Of the oldest record:
  RecordHeader header() const { return header_at(tail_); }
  uint64_t time() const { return time_at(tail_); }
  // Whether the ring was full behind it, so that records may be missing there. The kernel says so only at its next
  // write.
  bool ends_at_overflow() const { return tail_ + header().size == overflow_; }
  // Copies it to `out`, which has room for header().size bytes. A sample has room for the whole stack window, and the
  // copy keeps only the part that the kernel filled and that may hold frames, which `crew` brings.
  struct Copy {
    size_t size = 0;
    uint64_t stack_end = 0;  // Where the stack's copy ends, if an untouched page may be the cause.
  };
  Copy copy(const RecordLayouts& layouts, uint8_t* out, StackTops& tops, CopyCrew& crew) const;
  void pop() { tail_ += header().size; }

  // Hands the room of the popped records back to the kernel.
  void release();
  // After a release: whether it was so full at its last write that a later record may not have fitted. Only the next
  // write would tell of that.
  bool may_hide_losses() const { return crowded_at_ == kernel_head(); }

 private:
  uint64_t kernel_head() const { return __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE); }
  // Records are aligned, so no word wraps.
  ByteReader word_at(uint64_t position) const {
    return ByteReader(data_.subspan(position & (data_.size() - 1), 8), std::endian::native);
  }
  RecordHeader header_at(uint64_t position) const;
  uint64_t time_at(uint64_t position) const;
  // In two parts, of which the second is empty unless they wrap.
  std::array<Bytes, 2> bytes_at(uint64_t offset, size_t size) const;
  void copy_bytes(uint64_t offset, size_t size, uint8_t* out) const;

  perf_event_mmap_page* control_;
  Bytes data_;
  uint64_t tail_;
  uint64_t released_ = tail_;
  uint64_t head_ = tail_;
  uint64_t overflow_ = 0;
  uint64_t crowded_at_ = UINT64_MAX;
  uint64_t latest_time_ = 0;
};

}  // namespace stipple
