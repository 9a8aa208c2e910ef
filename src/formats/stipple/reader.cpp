#include "formats/stipple/reader.h"

#include <climits>

#include "base/error.h"
#include "formats/stipple/archive_blocks.h"
#include "formats/stipple/blocks.h"
#include "formats/stipple/sample_columns.h"
#include "formats/stipple/table_decoder.h"
#include "formats/table_limit.h"

namespace stipple {
namespace {

Origin read_origin(Columns columns) {
  auto [times, facts] = columns.take<2>();
  Origin origin{times.varint(), times.varint(), times.varint()};
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const std::string key(facts.string());
    origin.facts[key] = facts.string();
  }
  return origin;
}

void read_quality(Columns columns, Quality& quality) {
  auto [keys, values, notes] = columns.take<3>();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const std::string_view key = keys.string();
    const uint64_t value = values.varint();
    for (const CounterInfo& info : all_counters()) {
      if (info.key == key) quality[info.counter] = value;
    }
  }
  while (!notes.empty()) quality.note(std::string(notes.string()));
}

// The most that a row of a block takes in memory, beyond its own bytes.
size_t row_size(BlockKind kind) {
  constexpr size_t kLongestPlaceholder = NAME_MAX + 20;
  if (kind == BlockKind::kStacks || kind == BlockKind::kFrames) return sizeof(Frame);
  return kind == BlockKind::kFunctions ? sizeof(Function) + kLongestPlaceholder : sizeof(Thread);
}

class BlockDecoder {
 public:
  BlockDecoder(const Input& input, Profile& profile, SampleSink& sink, CodeArchive& archive)
      : profile_(profile), sink_(sink), archive_(archive), tables_(profile), limit_(input, profile) {}

  // Returns whether more blocks should follow.
  bool read(const Block& block) {
    // Samples stream past, and all else stays.
    if (block.kind != BlockKind::kSamples) limit_.spend(block.contents.size());
    if (block.kind >= BlockKind::kOrigin && block.kind <= BlockKind::kStacks) {
      // Each row takes a byte or more, so a higher count is damage.
      limit_.expect_rows(std::min<uint64_t>(Columns(block.contents).rows(), block.contents.size()) *
                         row_size(block.kind));
    }
    // clang-format off
    switch (block.kind) {
      case BlockKind::kOrigin: profile_.origin = read_origin(Columns(block.contents)); break;
      case BlockKind::kQuality: read_quality(Columns(block.contents), profile_.quality); break;
      case BlockKind::kEvents: tables_.read_events(Columns(block.contents)); break;
      case BlockKind::kThreads: tables_.read_threads(Columns(block.contents)); break;
      case BlockKind::kModules: tables_.read_modules(Columns(block.contents)); break;
      case BlockKind::kFunctions: tables_.read_functions(Columns(block.contents)); break;
      case BlockKind::kFrames: tables_.read_frames(Columns(block.contents)); break;
      case BlockKind::kStacks: tables_.read_stacks(Columns(block.contents)); break;
      case BlockKind::kSamples: samples_.read(Columns(block.contents), profile_, sink_); break;
      case BlockKind::kArchived: archive_.present = true; break;
      case BlockKind::kCode: read_archived_code(Columns(block.contents), profile_, limit_, archive_); break;
      case BlockKind::kSource: read_archived_source(Columns(block.contents), profile_, limit_, archive_); break;
      case BlockKind::kUnreadable: break;
      case BlockKind::kEnd: return false;
    }
    // clang-format on
    limit_.count_rows();
    return true;
  }

 private:
  Profile& profile_;
  SampleSink& sink_;
  CodeArchive& archive_;
  TableDecoder tables_;
  SampleDecoder samples_;
  TableLimit limit_;
};

bool is_stipple(Bytes head) { return as_text(head).starts_with(kStippleMagic); }

void read_stipple(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  BlockReader blocks(input);
  CodeArchive unwanted;
  BlockDecoder decoder(input, profile, sink, options.archive != nullptr ? *options.archive : unwanted);
  uint64_t offset = 0;
  try {
    do {
      offset = input.position();
      if (input.at_end()) throw FormatError("the recorder is still running, was killed or ran out of disk");
    } while (decoder.read(blocks.next()));
    if (!input.at_end())
      profile.quality.note_damage(input.position(), "more follows the profile's end, as in files that were joined");
  } catch (const FormatError& error) {
    if (profile.events().empty()) throw FormatError("at offset {}, {}", offset, error.what());
    profile.quality.note_damage(offset, error.what());
  }
}

}  // namespace

const Reader stipple_reader{.name = "stipple", .recognises = is_stipple, .read = read_stipple};

}  // namespace stipple
