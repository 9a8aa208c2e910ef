#include "formats/perf_data/file_header.h"

#include "base/error.h"
#include "pmu/decode/bits.h"

namespace stipple::perf_data {
namespace {

constexpr uint64_t kPipeHeaderSize = 16;
constexpr uint64_t kSectionSize = 16;
constexpr uint64_t kOldestHeaderSize = 56;
constexpr uint64_t kHeaderSizeWithoutFeatures = 72;
constexpr uint64_t kHeaderSize = 104;
constexpr uint64_t kEventTypeSize = 72;
constexpr unsigned kHostNameFeature = 3;

// The bitmap is an array of the producer's long, which on a big-endian machine must be told by a feature that all have.
std::vector<uint64_t> features_in(ByteReader bitmap) {
  const bool narrow = !bit(bitmap.at(0).u64(), kHostNameFeature) && bit(bitmap.at(0).u32(), kHostNameFeature);
  const unsigned word_size = narrow ? 4 : 8;
  std::vector<uint64_t> features;
  for (uint64_t first = 0; !bitmap.empty(); first += 8 * word_size) {
    for (uint64_t word = bitmap.word(word_size); word != 0; word &= word - 1)
      features.push_back(first + std::countr_zero(word));
  }
  return features;
}

}  // namespace

bool has_magic(Bytes head) {
  const std::string_view text = as_text(head);
  return text.starts_with("PERFILE2") || text.starts_with("2ELIFREP") || text.starts_with("PERFFILE");
}

FileHeader::FileHeader(Input& input) : input_(input) {
  if (input.size() < kPipeHeaderSize) throw FormatError("it ends inside its header");
  // The first version's magic is the same in both orders, but the header's size never is.
  if (read({8, 8}).u64() > UINT32_MAX) order_ = std::endian::big;
  const uint64_t size = read({8, 8}).u64();
  is_pipe_ = size == kPipeHeaderSize;
  data_.offset = kPipeHeaderSize;
  if (is_pipe_) return;
  if (size < kOldestHeaderSize || size > UINT16_MAX) throw FormatError("its header claims a size of {} bytes", size);
  if (input.size() < size) throw FormatError("it ends inside its header");
  ByteReader header = read({0, size}).at(kPipeHeaderSize);
  entry_size_ = header.u64();
  attributes_ = {header.u64(), header.u64()};
  data_ = {header.u64(), header.u64()};
  if (size >= kHeaderSizeWithoutFeatures) event_types_ = {header.u64(), header.u64()};
  if (size >= kHeaderSize) features_ = features_in(header.part(kHeaderSize - kHeaderSizeWithoutFeatures));
}

std::optional<uint64_t> FileHeader::data_end() const {
  return only_if(data_.size != 0, data_.offset + std::min(data_.size, UINT64_MAX - data_.offset));
}

ByteReader FileHeader::read(Section section) {
  if (section.size == 0) return ByteReader({}, order_);
  if (section.offset > input_.size() || section.size > input_.size() - section.offset) {
    throw FormatError("a part of {} bytes at offset {} reaches past the end of the file", section.size, section.offset);
  }
  input_.seek(section.offset);
  return ByteReader(input_.read(section.size), order_);
}

void FileHeader::read_attributes(EventTable& events, Description& description) {
  if (is_pipe_) return;
  if (entry_size_ < PERF_ATTR_SIZE_VER0 + kSectionSize || attributes_.size < entry_size_) {
    throw FormatError("its header describes no events");
  }
  uint64_t id_bytes = 0;
  for (uint64_t i = 0; i < attributes_.size / entry_size_; ++i) {
    ByteReader entry = read({attributes_.offset + i * entry_size_, entry_size_});
    const Attribute attribute = Attribute::read(entry.part(entry_size_ - kSectionSize));
    const ByteReader ids = read({entry.u64(), entry.u64()});
    id_bytes += ids.remaining();
    if (id_bytes > input_.size()) throw FormatError("the lists of its events' ids overlap");
    events.add(attribute, ids);
  }
  if (event_types_.size > input_.size() - std::min(event_types_.offset, input_.size())) return;
  for (ByteReader types = read(event_types_); types.remaining() >= kEventTypeSize;) {
    description.read_event_type(types.part(kEventTypeSize));
  }
}

void FileHeader::read_features(Description& description, Quality& quality) {
  // If the data is cut short, the reader of its records says so.
  if (!data_end() || *data_end() > input_.size()) return;
  bool noted = false;
  for (size_t i = 0; i < features_.size(); ++i) {
    Section section{*data_end() + i * kSectionSize, kSectionSize};
    try {
      ByteReader entry = read(section);
      section = {entry.u64(), entry.u64()};
      if (Description::is_of_use(features_[i])) description.read_feature(features_[i], read(section));
    } catch (const FormatError& error) {
      if (std::exchange(noted, true)) continue;
      quality.note_damage(section.offset, fmt::format("in the description behind the samples, {}", error.what()));
    }
  }
}

}  // namespace stipple::perf_data
