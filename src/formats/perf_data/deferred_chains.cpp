#include "formats/perf_data/deferred_chains.h"

namespace stipple::perf_data {
namespace {

// A thread that exits never returns to user space.
constexpr size_t kMostWaiting = 1 << 16;

}  // namespace

void DeferredChains::add_sample(Bytes record) {
  ByteReader body = ByteReader(record, layouts_.order()).at(kRecordHeaderSize);
  SampleFields fields;
  fields.read_head(body, layouts_.of_record(record));
  fields.read_tail(body, layouts_.of_record(record));
  ByteReader last(fields.callchain.last(std::min<size_t>(fields.callchain.size(), 16)), layouts_.order());
  if (last.remaining() < 16 || last.u64() != kDeferredContext) return decoder_.decode(record);
  if (waiting_.size() == kMostWaiting) finish();
  waiting_.emplace(std::pair(fields.tid, last.u64()), std::vector(record.begin(), record.end()));
}

void DeferredChains::add_chain(Bytes record) {
  ByteReader body = ByteReader(record, layouts_.order()).at(kRecordHeaderSize);
  const uint64_t cookie = body.u64();
  const Bytes chain = body.array(body.u64(), 8);
  const int32_t tid = layouts_.of_record(record).has(PERF_SAMPLE_TID) ? body.part(8).at(4).i32() : kUnknownId;
  const auto [first, end] = waiting_.equal_range({tid, cookie});
  for (auto sample = first; sample != end; ++sample) decoder_.decode_sample(sample->second, chain);
  waiting_.erase(first, end);
}

uint64_t DeferredChains::finish() {
  for (const auto& [key, record] : waiting_) decoder_.decode(record);
  unmatched_ += waiting_.size();
  waiting_.clear();
  return unmatched_;
}

}  // namespace stipple::perf_data
