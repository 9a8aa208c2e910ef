#include "formats/stipple/writer.h"

#include <array>

#include "formats/stipple/archive_blocks.h"
#include "formats/stipple/without_inlines.h"

namespace stipple {

StippleWriter::StippleWriter(const Profile& profile, Output& output)
    : profile_(profile), output_(output), blocks_(output), tables_(profile, blocks_) {}

void StippleWriter::add(const Sample& sample) {
  samples_.add(sample);
  if (samples_.full()) write_pending();
}

void StippleWriter::checkpoint() {
  write_pending();
  output_.flush();
}

void StippleWriter::write_pending() {
  output_.require_intact();
  if (written_origin_ != profile_.origin) write_origin();
  tables_.write_new_rows();
  samples_.write(blocks_);
  if (written_quality_ != profile_.quality) write_quality();
}

void StippleWriter::add_archive(const CodeArchive& archive) {
  write_pending();
  write_archive(archive, blocks_);
}

std::vector<std::string> StippleWriter::finish() {
  write_pending();
  blocks_.write(BlockKind::kEnd, 0, {});
  return {};
}

void StippleWriter::write_origin() {
  const Origin& origin = written_origin_.emplace(profile_.origin);
  std::array<ByteWriter, 2> columns;
  for (const uint64_t time : {origin.start_time, origin.end_time, origin.start_date}) columns[0].varint(time);
  for (const auto& [key, value] : origin.facts) {
    columns[1].string(key);
    columns[1].string(value);
  }
  blocks_.write(BlockKind::kOrigin, origin.facts.size(), columns);
}

void StippleWriter::write_quality() {
  const Quality& quality = profile_.quality;
  std::array<ByteWriter, 3> columns;
  uint64_t rows = 0;
  for (const CounterInfo& info : all_counters()) {
    if (quality[info.counter] == written_quality_[info.counter]) continue;
    columns[0].string(info.key);
    columns[1].varint(quality[info.counter]);
    ++rows;
  }
  for (const std::string& note : std::span(quality.notes()).subspan(written_quality_.notes().size())) {
    columns[2].string(note);
  }
  blocks_.write(BlockKind::kQuality, rows, columns);
  written_quality_ = quality;
}

const Writer stipple_writer{
    "stipple", [](const Profile& profile, const ExportOptions& options, Output& output) -> std::unique_ptr<Exporter> {
      if (!options.inlined_frames) return std::make_unique<WriterWithoutInlines>(profile, output);
      return std::make_unique<StippleWriter>(profile, output);
    }};

}  // namespace stipple
