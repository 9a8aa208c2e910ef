#include "formats/perf_export/container.h"

#include <linux/perf_event.h>

#include <climits>
#include <ctime>
#include <map>

#include "base/text.h"

namespace stipple::perf_export {
namespace {

constexpr uint64_t kHeaderSize = 104;
constexpr uint64_t kSectionSize = 16;
// The first size there was. perf refuses attributes longer than its own, and nothing later is needed.
constexpr uint32_t kAttributeSize = PERF_ATTR_SIZE_VER0;

enum Feature : uint8_t {
  kBuildIds = 2,
  kHostName = 3,
  kKernelRelease = 4,
  kArchitecture = 6,
  kEventNames = 12,
  kClock = 29,
};

// A profile knows an event by its name and unit alone, so any that is no clock is written as a raw one.
void write_attribute(const Event& event, uint64_t sample_type, ByteWriter& bytes) {
  constexpr uint64_t kByFrequency = 1 << 10;
  constexpr uint64_t kSampleIdAll = 1 << 18;
  bytes.u32(event.is_time() ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW);
  bytes.u32(kAttributeSize);
  bytes.u64(event.is_time() ? PERF_COUNT_SW_CPU_CLOCK : 0);
  bytes.u64(event.frequency != 0 ? event.frequency : 1);
  bytes.u64(sample_type);
  bytes.u64(0);
  bytes.u64(kSampleIdAll | (event.frequency != 0 ? kByFrequency : 0));
  bytes.zeros(16);
}

void write_string(std::string_view text, ByteWriter& bytes) {
  ByteWriter padded;
  write_padded(text, padded);
  bytes.u32(static_cast<uint32_t>(padded.size()));
  bytes.bytes(padded.view());
}

void write_build_id(const Module& module, ByteWriter& bytes) {
  constexpr size_t kLongestId = 20;
  constexpr uint16_t kHasLength = 1 << 15;
  const size_t length = std::min(module.build_id.size() / 2, kLongestId);
  ByteWriter body;
  body.u32(static_cast<uint32_t>(kUnknownId));
  for (size_t i = 0; i < kLongestId; ++i) {
    body.u8(i < length ? parse_number<uint8_t>(module.build_id.substr(2 * i, 2), 16).value_or(0) : 0);
  }
  body.u32(static_cast<uint32_t>(length));
  write_padded(module.path, body);
  bytes.u32(0);
  bytes.u16(kHasLength | (module.kind == ModuleKind::kKernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));
  bytes.u16(static_cast<uint16_t>(sizeof(perf_event_header) + body.size()));
  bytes.bytes(body.view());
}

std::map<Feature, ByteWriter> features_of(const Profile& profile, const Contents& contents) {
  std::map<Feature, ByteWriter> features;
  for (const Module& module : profile.modules()) {
    if (!module.build_id.empty() && !module.path.empty()) write_build_id(module, features[kBuildIds]);
  }
  for (const auto& [feature, key] :
       {std::pair{kHostName, "host"}, {kKernelRelease, "kernel"}, {kArchitecture, "architecture"}}) {
    if (const std::string_view fact = profile.origin.fact(key); !fact.empty()) write_string(fact, features[feature]);
  }
  ByteWriter& names = features[kEventNames];
  names.u32(static_cast<uint32_t>(contents.events.size()));
  names.u32(kAttributeSize);
  for (const EventId event : contents.events) {
    write_attribute(profile[event], contents.sample_type, names);
    names.u32(1);
    write_string(profile[event].name, names);
    names.u64(identifier_of(event));
  }
  if (profile.origin.start_date != 0 && profile.origin.start_time != 0) {
    ByteWriter& clock = features[kClock];
    clock.u32(1);
    clock.u32(CLOCK_MONOTONIC);
    clock.u64(profile.origin.start_date);
    clock.u64(profile.origin.start_time);
  }
  return features;
}

}  // namespace

void write_padded(std::string_view text, ByteWriter& bytes) {
  text = text.substr(0, PATH_MAX - 1);
  bytes.bytes(as_bytes(text));
  bytes.zeros(8 - text.size() % 8);
}

void write_front(const Profile& profile, const Contents& contents, Output& output) {
  const uint64_t attributes_start = kHeaderSize + contents.events.size() * sizeof(uint64_t);
  const uint64_t attributes_size = contents.events.size() * (kAttributeSize + kSectionSize);
  uint64_t feature_bits = 0;
  for (const auto& [feature, body] : features_of(profile, contents)) feature_bits |= uint64_t{1} << feature;

  ByteWriter bytes;
  bytes.bytes(as_bytes("PERFILE2"));
  for (const uint64_t word : {kHeaderSize, kAttributeSize + kSectionSize, attributes_start, attributes_size,
                              attributes_start + attributes_size, contents.data_size}) {
    bytes.u64(word);
  }
  bytes.zeros(kSectionSize);
  bytes.u64(feature_bits);
  bytes.zeros(kHeaderSize - bytes.size());
  for (const EventId event : contents.events) bytes.u64(identifier_of(event));
  for (size_t i = 0; i < contents.events.size(); ++i) {
    write_attribute(profile[contents.events[i]], contents.sample_type, bytes);
    bytes.u64(kHeaderSize + i * sizeof(uint64_t));
    bytes.u64(sizeof(uint64_t));
  }
  output.write(bytes.view());
}

void write_features(const Profile& profile, const Contents& contents, Output& output) {
  const auto features = features_of(profile, contents);
  ByteWriter table;
  uint64_t offset = output.size() + features.size() * kSectionSize;
  for (const auto& [feature, body] : features) {
    table.u64(std::exchange(offset, offset + body.size()));
    table.u64(body.size());
  }
  output.write(table.view());
  for (const auto& [feature, body] : features) output.write(body.view());
}

}  // namespace stipple::perf_export
