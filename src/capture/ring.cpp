#include "capture/ring.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "capture/sample_fields.h"

namespace stipple {
namespace {

// More than all the fields before the stack take, with the longest kernel callchain that is asked for.
constexpr size_t kLargestHead = 4096;
// More than a switch record takes together with the record of a loss.
constexpr size_t kSmallRecord = 256;

void store_word(uint8_t* place, uint64_t value) { std::memcpy(place, &value, sizeof value); }

}  // namespace

RecordHeader Ring::header_at(uint64_t position) const {
  ByteReader word = word_at(position);
  return RecordHeader::read(word);
}

uint64_t Ring::time_at(uint64_t position) const {
  // In a sample it follows the identifier, the address and the thread; elsewhere the CPU and the identifier follow it.
  const RecordHeader header = header_at(position);
  return word_at(position + (header.type == PERF_RECORD_SAMPLE ? 32 : header.size - 24)).u64();
}

uint64_t Ring::refresh() {
  const uint64_t head = kernel_head();
  for (; head_ < head; head_ += header_at(head_).size) latest_time_ = std::max(latest_time_, time_at(head_));
  if (head_ - tail_ + kSmallRecord > data_.size()) overflow_ = head_;
  return latest_time_;
}

void Ring::release() {
  const uint64_t before = std::exchange(released_, tail_);
  if (before == tail_) return;
  __atomic_store_n(&control_->data_tail, tail_, __ATOMIC_SEQ_CST);
  if (const uint64_t head = kernel_head(); head - before + UINT16_MAX + kSmallRecord > data_.size()) crowded_at_ = head;
}

std::array<Bytes, 2> Ring::bytes_at(uint64_t offset, size_t size) const {
  const size_t start = (tail_ + offset) & (data_.size() - 1);
  const size_t before_wrap = std::min(size, data_.size() - start);
  return {data_.subspan(start, before_wrap), data_.first(size - before_wrap)};
}

void Ring::copy_bytes(uint64_t offset, size_t size, uint8_t* out) const {
  const auto [first, second] = bytes_at(offset, size);
  std::memcpy(out, first.data(), first.size());
  std::memcpy(out + first.size(), second.data(), second.size());
}

Ring::Copy Ring::copy(const RecordLayouts& layouts, uint8_t* out, StackTops& tops, CopyCrew& crew) const {
  const RecordHeader record = header();
  const RecordLayout* layout = record.type == PERF_RECORD_SAMPLE ? &layouts.by_id(word_at(tail_ + 8).u64()) : nullptr;
  if (layout == nullptr || !layout->has(PERF_SAMPLE_STACK_USER) || record.size <= kLargestHead) {
    copy_bytes(0, record.size, out);
    return {record.size};
  }
  std::array<uint8_t, kLargestHead> joined;
  Bytes start = bytes_at(0, kLargestHead)[0];
  if (start.size() < kLargestHead) {
    copy_bytes(0, kLargestHead, joined.data());
    start = joined;
  }
  ByteReader head = ByteReader(start, std::endian::native).at(kRecordHeaderSize);
  SampleFields fields;
  fields.read_head(head, *layout);
  const uint64_t room = head.u64();
  const size_t stack = head.position();
  const uint64_t filled = room == 0 ? 0 : word_at(tail_ + stack + room).u64();
  const bool ends_early = filled != room && fields.user_registers.size() > 8 * kStackPointerIndex;
  const uint64_t pointer =
      ends_early ? ByteReader(fields.user_registers, std::endian::native).at(8 * kStackPointerIndex).u64() : 0;
  const auto stack_word = [&](uint64_t offset) { return word_at(tail_ + stack + offset).u64(); };
  const uint64_t whole = ends_early ? tops.find(fields.pid, pointer, filled, stack_word) : 0;
  // A spare word still tells the decoder that the copy stops short of the window's end.
  const uint64_t kept = std::min(room, (whole != 0 ? whole : filled) / 8 * 8 + 8);
  std::memcpy(out, start.data(), stack);
  const auto [first, second] = bytes_at(stack, kept);
  crew.copy(first, out + stack);
  crew.copy(second, out + stack + first.size());
  copy_bytes(stack + room, record.size - stack - room, out + stack + kept);

  const auto size = static_cast<uint16_t>(record.size - (room - kept));
  store_word(out + stack - 8, kept);
  std::memcpy(out + offsetof(perf_event_header, size), &size, sizeof size);
  if (whole != 0) store_word(out + stack + kept, whole);
  // In exec and exit there is no stack to copy.
  const bool has_stack = filled != 0 || (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
  return {size, ends_early && whole == 0 && has_stack ? pointer + filled : 0};
}

}  // namespace stipple
