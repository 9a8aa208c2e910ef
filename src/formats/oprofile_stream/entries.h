// Cuts a stream into entries. A full buffer drops single words, so any entry may be cut short. What follows it then
// starts with an escape and a known code, and that is where reading goes on.
#pragma once

#include <array>
#include <optional>

#include "base/input.h"
#include "formats/oprofile_stream/codes.h"

namespace stipple::oprofile {

struct WordLayout {
  size_t size = 8;
  std::endian order = std::endian::little;

  // Nothing unless `head` starts with an escape and a known code.
  static std::optional<WordLayout> of(Bytes head);
};

struct Entry {
  enum class Kind : uint8_t {
    kSample,
    kCoded,
    kCutSample,
    kCutIbs,
    kCutSwitch,
    kSenseless,  // An unknown code, or a sample of an impossible counter, with all up to the next escape.
  };

  Kind kind = Kind::kSample;
  Code code = Code::kCpuSwitch;  // Only of a coded entry.
  uint64_t offset = 0;
  size_t size = 0;
  std::array<uint64_t, 14> words{};  // Those behind the code, or the sample's two.

  // The register whose halves are at `index` and behind it.
  uint64_t register_at(size_t index) const { return (words[index] & UINT32_MAX) | words[index + 1] << 32; }
};

class EntryReader {
 public:
  EntryReader(Input& input, WordLayout layout) : input_(input), layout_(layout) {}

  // Null at the end. Valid until the next call.
  const Entry* next();

 private:
  void look_ahead();
  bool has(size_t index) const { return (index + 1) * layout_.size <= ahead_.remaining(); }
  uint64_t word(size_t index) const { return ahead_.at(index * layout_.size).word(layout_.size); }
  bool is_escape(size_t index) const { return has(index) && word(index) == escape_word(layout_.size); }
  bool starts_coded(size_t index) const { return is_escape(index) && has(index + 1) && operand_count(word(index + 1)); }
  bool starts_sample(size_t index) const;

  void read_sample();
  void read_coded();
  void take(size_t first, size_t count, Entry::Kind kind);
  void skip_to_escape(size_t first);

  Input& input_;
  WordLayout layout_;
  ByteReader ahead_;
  Entry entry_;
};

}  // namespace stipple::oprofile
