#pragma once

#include "formats/dropped_details.h"
#include "formats/event_summary.h"
#include "formats/exporter.h"
#include "formats/stack_weights.h"

namespace stipple {

// The base of the formats that keep only sums by stack, and so write everything in finish().
class SummingExporter : public Exporter {
 public:
  SummingExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) final {
    summary_.add(sample);
    details_.add(sample);
    weights_.add(sample);
  }

 protected:
  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  EventSummary summary_;
  DroppedDetails details_{DroppedDetails::kAll};
  StackWeights weights_;
};

}  // namespace stipple
