#include "formats/pprof/tables.h"

#include "base/error.h"
#include "base/limits.h"

namespace stipple::pprof {
namespace {

template <class Tag>
void add_by_id(absl::flat_hash_map<uint64_t, Numbers<Tag>>& table, Bytes message) {
  const Numbers<Tag> row{decode_numbers(message)};
  table[row[Tag::kId]] = row;
}

}  // namespace

Tables::Tables(Input& input, TableLimit& limit) {
  SampleMessage scratch;
  try {
    for (; !input.at_end(); end = input.position()) add(read_field(input), scratch, limit);
  } catch (const FormatError& error) {
    damage = error.what();
  }
}

void Tables::add(const Field& field, SampleMessage& scratch, TableLimit& limit) {
  using enum ProfileField;
  if (field.kind != kSample) limit.spend(sizeof(LocationMessage) + field.bytes.size());
  // clang-format off
  switch (field.kind) {
    case kSampleType: sample_types.push_back({decode_numbers(field.bytes)}); break;
    case kSample: decode_sample(field.bytes, scratch); break;
    case kMapping: add_by_id(mappings, field.bytes); break;
    case kFunction: add_by_id(functions, field.bytes); break;
    case kString: strings.emplace_back(as_text(field.bytes)); break;
    case kTime: time = field.number; break;
    case kDuration: duration = field.number; break;
    case kPeriodType: period_type = {decode_numbers(field.bytes)}; break;
    case kPeriod: period = field.number; break;
    case kDefaultSampleType: default_sample_type = field.number; break;
    case kLocation: {
      LocationMessage location = decode_location(field.bytes);
      limit.spend(std::span(location.lines).size_bytes());
      const uint64_t id = location.fields[LocationField::kId];
      locations[id] = std::move(location);
      break;
    }
    default: break;
  }
  // clang-format on
  check_count(sample_types.size(), kMostEvents, "events");
}

}  // namespace stipple::pprof
