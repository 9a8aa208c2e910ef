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
          .sample_id_all = attribute.sample_id_all != 0,
          .inherited = attribute.inherit != 0};
}

size_t RecordLayouts::add(const RecordLayout& layout) {
  layouts_.push_back(layout);
  return layouts_.size() - 1;
}

std::optional<size_t> RecordLayouts::number_of(uint64_t id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

uint64_t RecordLayouts::id_in(Bytes record) const {
  if (layouts_.empty()) throw FormatError("a record comes before any event is described");
  // Every event has its id in the same place.
  const RecordLayout& first = layouts_.front();
  if (layouts_.size() == 1 || !first.has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) return 0;
  ByteReader reader(record, order_);
  const bool identified = first.has(PERF_SAMPLE_IDENTIFIER);
  if (RecordHeader::read(reader).type == PERF_RECORD_SAMPLE) {
    if (!identified)
      reader.skip(8 * first.words(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
    return reader.u64();
  }
  if (!first.sample_id_all) return 0;
  const size_t words_after = identified ? 0 : first.words(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  return reader.at(record.size() - 8 * (words_after + 1)).u64();
}

const RecordLayout& RecordLayouts::of_record(Bytes record) const {
  const uint64_t id = id_in(record);
  return id == 0 ? layouts_.front() : by_id(id);
}

uint64_t RecordLayouts::time_of(Bytes record) const {
  const RecordLayout& layout = of_record(record);
  if (!layout.has(PERF_SAMPLE_TIME)) return 0;
  ByteReader reader(record, order_);
  if (RecordHeader::read(reader).type == PERF_RECORD_SAMPLE) {
    reader.skip(8 * layout.words(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
    return reader.u64();
  }
  if (!layout.sample_id_all) return 0;
  const size_t after = layout.words(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
  return reader.at(record.size() - 8 * (after + 1)).u64();
}

}  // namespace stipple
