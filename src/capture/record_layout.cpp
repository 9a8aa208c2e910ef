#include "capture/record_layout.h"

#include "base/error.h"

namespace stipple {

RecordLayout RecordLayout::of(const perf_event_attr& attribute, EventId event) {
  return {.event = event,
          .sample_type = attribute.sample_type,
          .read_format = attribute.read_format,
          .branch_sample_type = attribute.branch_sample_type,
          .user_registers = attribute.sample_regs_user,
          .interrupt_registers = attribute.sample_regs_intr,
          .period = attribute.freq || attribute.sample_period == 0 ? 1 : attribute.sample_period,
          .longest_callchain = attribute.sample_max_stack,
          .sample_id_all = attribute.sample_id_all != 0};
}

size_t RecordLayouts::add(const RecordLayout& layout) {
  layouts_.push_back(layout);
  return layouts_.size() - 1;
}

const RecordLayout& RecordLayouts::by_id(uint64_t id) const {
  const auto found = numbers_.find(id);
  return layouts_[found == numbers_.end() ? 0 : found->second];
}

const RecordLayout& RecordLayouts::of_record(Bytes record) const {
  if (layouts_.empty()) throw FormatError("a record comes before any event is described");
  // Every event has its id in the same place.
  const RecordLayout& first = layouts_.front();
  if (layouts_.size() == 1 || !first.has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) return first;
  ByteReader reader(record, order_);
  const bool identified = first.has(PERF_SAMPLE_IDENTIFIER);
  if (RecordHeader::read(reader).type == PERF_RECORD_SAMPLE) {
    if (!identified)
      reader.skip(8 * first.words(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
    return by_id(reader.u64());
  }
  if (!first.sample_id_all) return first;
  const size_t words_after = identified ? 0 : first.words(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  return by_id(reader.at(record.size() - 8 * (words_after + 1)).u64());
}

}  // namespace stipple
