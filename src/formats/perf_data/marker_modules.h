#pragma once

#include <optional>
#include <vector>

#include "model/sample.h"

namespace stipple::perf_data {

// perf.data has only addresses, so `export --to perf` maps a module for [truncated] and each other marker. This turns
// the frames in those modules back into markers.
class MarkerModules final : public SampleSink {
 public:
  MarkerModules(Profile& profile, SampleSink& next) : profile_(profile), next_(next) {}

  void add(const Sample& sample) override;
  // Corrects the counters, which took the markers for frames of missing binaries.
  void report(Quality& quality) const;

 private:
  Profile& profile_;
  SampleSink& next_;
  std::vector<std::optional<Marker>> markers_;  // By module.
  bool has_markers_ = false;
  std::vector<FrameId> frames_;
  uint64_t samples_ = 0;
  uint64_t restored_ = 0;
  uint64_t cut_ = 0;
};

}  // namespace stipple::perf_data
