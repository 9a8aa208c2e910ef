#include "capture/duplicate_filter.h"

#include "capture/sample_fields.h"

namespace stipple {

bool DuplicateFilter::keep(Bytes record, const RecordLayouts& layouts) {
  ByteReader body(record, layouts.order());
  const uint32_t type = RecordHeader::read(body).type;
  if (type == PERF_RECORD_EXIT) {
    body.skip(8);
    const int32_t tid = body.i32();
    owners_.erase(owners_.lower_bound({tid, 0, EventId{}}), owners_.lower_bound({tid + 1, 0, EventId{}}));
  }
  if (type != PERF_RECORD_SAMPLE) return true;
  const RecordLayout& layout = layouts.of_record(record);
  SampleFields fields;
  fields.read_head(body, layout);
  return owners_.try_emplace({fields.tid, fields.cpu, layout.event}, fields.id).first->second == fields.id;
}

}  // namespace stipple
