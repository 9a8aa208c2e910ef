#pragma once

#include <optional>

#include "formats/exporter.h"
#include "formats/stipple/blocks.h"
#include "formats/stipple/sample_columns.h"
#include "formats/stipple/table_encoder.h"

namespace stipple {

struct CodeArchive;

// Writes a .stipple file. It only appends, and a block refers only to earlier ones, so every prefix of the file is a
// profile, with its names.
class StippleWriter final : public Exporter {
 public:
  StippleWriter(const Profile& profile, Output& output);

  void add(const Sample& sample) override;
  // Writes all that was added, and flushes the output.
  void checkpoint();
  // Behind the last sample.
  void add_archive(const CodeArchive& archive);
  std::vector<std::string> finish() override;

 private:
  void write_pending();
  void write_origin();
  void write_quality();

  const Profile& profile_;
  Output& output_;
  BlockWriter blocks_;
  TableEncoder tables_;
  SampleEncoder samples_;
  std::optional<Origin> written_origin_;
  Quality written_quality_;
};

extern const Writer stipple_writer;

}  // namespace stipple
