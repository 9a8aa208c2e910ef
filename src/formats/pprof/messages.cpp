#include "formats/pprof/messages.h"

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/limits.h"

namespace stipple::pprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint64_t kLongestFieldHeader = 20;
constexpr uint64_t kLongestField = 4 << 20;
// Leaves room for the fields of later versions, while most other bytes still fail.
constexpr uint64_t kHighestField = 31;

// Reads all but the bytes of a field, whose length is left in `number`.
Field read_header(ByteReader& reader) {
  const uint64_t key = reader.varint();
  const auto wire = static_cast<pbf_wire_type>(key & 7);
  const Field field{.kind = static_cast<ProfileField>(key >> 3), .has_bytes = wire == pbf_wire_type::length_delimited};
  const bool wants_bytes = field.kind <= ProfileField::kString || field.kind == ProfileField::kPeriodType;
  if (key >> 3 == 0 || key >> 3 > kHighestField ||
      (!field.has_bytes && (wants_bytes || wire != pbf_wire_type::varint))) {
    throw FormatError("{:#x} starts no field of a profile", key);
  }
  return {field.kind, reader.varint(), {}, field.has_bytes};
}

// Calls visit(reader) for each field, which returns whether it has read the field.
template <class Visit>
void for_each_field(Bytes message, Visit visit) {
  try {
    for (pbf_reader reader(reinterpret_cast<const char*>(message.data()), message.size()); reader.next();) {
      if (!visit(reader)) reader.skip();
    }
  } catch (const protozero::exception& error) {
    throw FormatError("a message is malformed ({})", error.what());
  }
}

bool take_number(pbf_reader& reader, std::array<uint64_t, 11>& values) {
  if (reader.wire_type() != pbf_wire_type::varint || reader.tag() >= values.size()) return false;
  uint64_t& value = values[reader.tag()];
  value = reader.get_uint64();
  return true;
}

// A repeated number may be packed or not.
bool take_numbers(pbf_reader& reader, std::vector<uint64_t>& numbers) {
  if (reader.wire_type() == pbf_wire_type::varint) {
    numbers.push_back(reader.get_uint64());
  } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
    for (const uint64_t number : reader.get_packed_uint64()) numbers.push_back(number);
  } else {
    return false;
  }
  return true;
}

template <class Tag>
bool take_message(pbf_reader& reader, std::vector<Numbers<Tag>>& messages) {
  if (reader.wire_type() != pbf_wire_type::length_delimited) return false;
  const protozero::data_view view = reader.get_view();
  messages.push_back({decode_numbers(as_bytes({view.data(), view.size()}))});
  return true;
}

}  // namespace

Field read_field(ByteReader& reader) {
  Field field = read_header(reader);
  if (field.has_bytes) field.bytes = reader.bytes(field.number);
  return field;
}

Field read_field(Input& input) {
  ByteReader reader(input.peek(kLongestFieldHeader));
  Field field = read_header(reader);
  input.read(reader.position());
  if (!field.has_bytes) return field;
  // A length that reaches past the end is damage.
  if (field.number <= input.size() - input.position()) check_count(field.number, kLongestField, "bytes in a message");
  field.bytes = input.read(field.number);
  return field;
}

std::array<uint64_t, 11> decode_numbers(Bytes message) {
  std::array<uint64_t, 11> values{};
  for_each_field(message, [&](pbf_reader& reader) { return take_number(reader, values); });
  return values;
}

LocationMessage decode_location(Bytes message) {
  LocationMessage location;
  for_each_field(message, [&](pbf_reader& reader) {
    return LocationField{reader.tag()} == LocationField::kLine ? take_message(reader, location.lines)
                                                               : take_number(reader, location.fields.values);
  });
  return location;
}

void decode_sample(Bytes message, SampleMessage& sample) {
  sample.locations.clear();
  sample.values.clear();
  sample.labels.clear();
  for_each_field(message, [&](pbf_reader& reader) {
    const SampleField field{reader.tag()};
    if (field == SampleField::kLocation) return take_numbers(reader, sample.locations);
    if (field == SampleField::kValue) return take_numbers(reader, sample.values);
    return field == SampleField::kLabel && take_message(reader, sample.labels);
  });
}

}  // namespace stipple::pprof
