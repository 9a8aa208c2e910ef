// The file is machine words: 0, 3, 0, the period in microseconds, 0; then for each stack a count, a depth and that many
// addresses; then 0, 1, 0. The text of /proc/self/maps follows.
#include "formats/gperftools/reader.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/address_names.h"
#include "formats/table_limit.h"
#include "formats/text/lines.h"

namespace stipple {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr uint64_t kDeepestStack = 1 << 16;
constexpr uint64_t kLongestPeriod = 60'000'000;

struct Layout {
  size_t word = 0;
  std::endian order = std::endian::little;
  uint64_t period = 0;  // In nanoseconds.
};

std::optional<Layout> find_layout(Bytes head) {
  for (const size_t word : {8, 4}) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      ByteReader reader(head, order);
      if (head.size() < kHeaderWords * word) continue;
      if (reader.word(word) != 0 || reader.word(word) != 3 || reader.word(word) != 0) continue;
      const uint64_t period = reader.word(word);
      if (period > 0 && period <= kLongestPeriod && reader.word(word) == 0) return Layout{word, order, period * 1000};
    }
  }
  return std::nullopt;
}

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  std::string path;
};

// "START-END PERMISSIONS OFFSET DEVICE INODE PATH"
std::vector<Mapping> read_mappings(Input& input) {
  std::vector<Mapping> mappings;
  Lines lines(input);
  while (const auto line = lines.next()) {
    std::string_view text = line->text;
    const std::string_view range = take_word(text);
    const auto start = parse_number<uint64_t>(range.substr(0, range.find('-')), 16);
    const auto end = parse_number<uint64_t>(range.substr(range.find('-') + 1), 16);
    const bool is_code = contains(take_word(text), "x");
    const auto offset = parse_number<uint64_t>(take_word(text), 16);
    take_word(text);
    take_word(text);
    if (start && end && offset && is_code) mappings.push_back({*start, *end, *offset, std::string(text)});
  }
  std::ranges::stable_sort(mappings, {}, &Mapping::start);
  return mappings;
}

class GperftoolsReader {
 public:
  GperftoolsReader(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink)
      : input_(input),
        layout_(find_layout(input.peek(kHeaderWords * 8)).value()),
        stacks_(profile, sink),
        names_(options, stacks_),
        limit_(input, profile) {}

  void read() {
    Profile& profile = stacks_.profile();
    const uint64_t records = survey();
    Sample sample{.thread = stacks_.thread(""),
                  .event = profile.append(Event{"cpu", std::string(Event::kNanoseconds), kSecond / layout_.period})};
    std::vector<FrameId> frames;
    input_.seek(kHeaderWords * layout_.word);
    for (uint64_t i = 0; i < records; ++i) {
      sample.count = read_record();
      sample.period = sample.count * layout_.period;
      if (addresses_.size() > 1 && addresses_[1] == signal_return_) addresses_.erase(addresses_.begin() + 1);
      // Where the unwinder got past the signal handler by itself, the sampled instruction is there twice.
      if (addresses_.size() > 1 && addresses_[1] == addresses_[0]) addresses_.erase(addresses_.begin() + 1);
      frames.clear();
      for (const uint64_t address : addresses_) {
        frames.push_back(frame_at(frames.empty() ? address : ReturnAddress{address}.call_site().value));
      }
      stacks_.add(sample, frames);
      limit_.count_rows();
    }
  }

 private:
  // Fills addresses_ and returns the count, which is 0 behind the last stack.
  uint64_t read_record() {
    ByteReader header(input_.read(2 * layout_.word), layout_.order);
    const uint64_t count = header.word(layout_.word);
    const uint64_t depth = header.word(layout_.word);
    if (depth > kDeepestStack || count > UINT32_MAX / 16 || (count == 0 && depth != 1)) {
      throw FormatError("a record claims {} of {}", count_of(count, "sample"), count_of(depth, "frame"));
    }
    ByteReader words(input_.read(depth * layout_.word), layout_.order);
    addresses_.clear();
    while (!words.empty()) addresses_.push_back(words.word(layout_.word));
    return count;
  }

  // Passes over the stacks to the mappings, and returns how many are sound.
  uint64_t survey() {
    absl::flat_hash_map<uint64_t, uint64_t> callers;
    uint64_t records = 0;
    uint64_t offset = kHeaderWords * layout_.word;
    try {
      for (input_.seek(offset); read_record() != 0; offset = input_.position(), ++records) {
        if (addresses_.size() > 1) ++callers[addresses_[1]];
      }
      mappings_ = read_mappings(input_);
    } catch (const FormatError& error) {
      if (records == 0) throw FormatError("at offset {}, {}", offset, error.what());
      stacks_.profile().quality.note_damage(offset, error.what());
    }
    // Older versions leave their own signal handler's return address, which is in libpthread, in nearly every stack.
    for (const auto& [address, count] : callers) {
      const Mapping* mapping = mapping_at(address);
      if (count >= records - records / 32 && mapping && contains(mapping->path, "libpthread")) signal_return_ = address;
    }
    return records;
  }

  const Mapping* mapping_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(mappings_, address, {}, &Mapping::start);
    return after != mappings_.begin() && address < after[-1].end ? &after[-1] : nullptr;
  }

  FrameId frame_at(uint64_t address) {
    const auto [entry, is_new] = frames_.try_emplace(address);
    if (!is_new) return entry->second;
    const Mapping* mapping = mapping_at(address);
    const std::string_view path = mapping != nullptr && !mapping->path.empty() ? mapping->path : kUnknownName;
    limit_.spend(path.size());
    const ModuleKind kind = module_kind(path);
    if (mapping != nullptr && kind == ModuleKind::kUser) address += mapping->offset - mapping->start;
    return entry->second = names_.frame(stacks_.module(kind, path), FileOffset(address));
  }

  Input& input_;
  Layout layout_;
  GivenStacks stacks_;
  AddressNames names_;
  TableLimit limit_;
  std::vector<Mapping> mappings_;
  std::optional<uint64_t> signal_return_;
  absl::flat_hash_map<uint64_t, FrameId> frames_;
  std::vector<uint64_t> addresses_;
};

void read_gperftools(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  GperftoolsReader(input, options, profile, sink).read();
}

}  // namespace

const Reader gperftools_reader{.name = "gperftools",
                               .evidence = Reader::Evidence::kStructure,
                               .recognises = [](Bytes head) { return find_layout(head).has_value(); },
                               .read = read_gperftools};

}  // namespace stipple
