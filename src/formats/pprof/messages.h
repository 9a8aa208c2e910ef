// Takes a profile.proto apart one field at a time, so that its samples are never in memory together.
#pragma once

#include <array>
#include <vector>

#include "base/input.h"
#include "formats/pprof/proto.h"

namespace stipple::pprof {

// A field of the outermost message.
struct Field {
  ProfileField kind = ProfileField::kSample;
  uint64_t number = 0;
  Bytes bytes;  // Valid until the input is next read.
  bool has_bytes = false;
};
// Both throw FormatError.
Field read_field(ByteReader& reader);
Field read_field(Input& input);

// The integer fields of a small message, which are 0 where absent.
template <class Tag>
struct Numbers {
  std::array<uint64_t, 11> values{};
  uint64_t operator[](Tag tag) const { return values[static_cast<size_t>(tag)]; }
};

struct LocationMessage {
  Numbers<LocationField> fields;
  std::vector<Numbers<LineField>> lines;  // Innermost first; each but the last was inlined into the next.
};

struct SampleMessage {
  std::vector<uint64_t> locations;  // Innermost first.
  std::vector<uint64_t> values;
  std::vector<Numbers<LabelField>> labels;
};

// These throw FormatError too.
std::array<uint64_t, 11> decode_numbers(Bytes message);
LocationMessage decode_location(Bytes message);
// Reuses the memory of `sample`.
void decode_sample(Bytes message, SampleMessage& sample);

}  // namespace stipple::pprof
