// What a format provides to be written. A folder FOLDER with a writer.h declares `extern const Writer FOLDER_writer`
// there, and the build lists it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/output.h"
#include "model/labels.h"
#include "model/profile.h"
#include "model/sample.h"

namespace stipple {

struct ExportOptions {
  enum class Weighting : uint8_t {
    kAutomatic,  // Samples if every period is equal, and otherwise the sum of periods.
    kSamples,
    kPeriod,
  };

  Weighting weighting = Weighting::kAutomatic;
  bool inlined_frames = true;
  LabelFinder labels;  // Without one, the profile's facts hold for every thread.
};

// Writes one format. It gets the samples while the profile's tables are still growing, and then finish().
class Exporter : public SampleSink {
 public:
  // Writes what is left; the caller flushes the output. Returns a sentence for each thing that the format had to drop.
  virtual std::vector<std::string> finish() = 0;
};

struct Writer {
  std::string_view name;  // As `export --to` takes it.
  std::unique_ptr<Exporter> (*create)(const Profile& profile, const ExportOptions& options, Output& output);

  // For an exporter whose constructor takes these three.
  template <class T>
  static std::unique_ptr<Exporter> make(const Profile& profile, const ExportOptions& options, Output& output) {
    return std::make_unique<T>(profile, options, output);
  }
};

}  // namespace stipple
