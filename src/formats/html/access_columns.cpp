#include "formats/html/access_columns.h"

#include "base/text.h"

namespace stipple::html {
namespace {

constexpr uint64_t kPageSize = 4096;

template <class Value>
std::string_view known_name(Value value) {
  return value == Value::kUnknown ? "" : name_of(value);
}

}  // namespace

void AccessColumns::add(const Sample& sample, uint64_t row, const Thread& thread) {
  if (sample.payload.empty()) return;
  details_.decode(sample.payload);
  const std::optional<DataAccess> access = DataAccess::of(details_, thread);
  if (!access) return;
  if (index_of(sample.event) >= events_.size()) events_.resize(index_of(sample.event) + 1);
  EventColumns& event = events_[index_of(sample.event)];
  const DataSource& source = access->source;
  // A latency or a page of 0 is one that is not known.
  const std::array<uint64_t, 9> values{row - std::exchange(event.last_row, row),
                                       access->latency.value_or(0),
                                       access->address ? *access->address / kPageSize + 1 : 0,
                                       labels_(known_name(source.access())),
                                       labels_(known_name(source.level())),
                                       labels_(known_name(source.tlb())),
                                       labels_(known_name(source.snoop())),
                                       labels_(names_.keep(details_.data_region)),
                                       labels_(names_.keep(details_.data_symbol))};
  for (size_t i = 0; i < values.size(); ++i) event.columns[i].varint(values[i]);
  ++event.size;
}

void AccessColumns::write(EventId event, ByteWriter& out) const {
  const EventColumns none;
  const EventColumns& found = index_of(event) < events_.size() ? events_[index_of(event)] : none;
  out.varint(found.size);
  for (const ByteWriter& column : found.columns) out.bytes(column.view());
}

void AccessColumns::write_labels(ByteWriter& out) const {
  out.varint(labels_.size());
  for (const std::string_view label : labels_.keys()) out.string(printable(label));
}

}  // namespace stipple::html
