#include "formats/perf_data/marker_modules.h"

#include <algorithm>

#include "formats/given_stacks.h"

namespace stipple::perf_data {

void MarkerModules::add(const Sample& sample) {
  samples_ += sample.count;
  for (const Module& module : profile_.modules().subspan(markers_.size())) {
    if (markers_.emplace_back(marker_named(module.path))) has_markers_ = true;
  }
  if (!has_markers_) return next_.add(sample);
  frames_.clear();
  profile_.for_each_frame(sample.stack, [&](FrameId frame) { frames_.push_back(frame); });
  for (FrameId& frame : frames_) {
    const std::optional<Marker> marker = markers_[index_of(profile_.function_of(frame).module)];
    if (!marker) continue;
    frame = profile_.intern(*marker);
    restored_ += sample.count;
    if (marker == Marker::kTruncated) cut_ += sample.count;
  }
  Sample copy = sample;
  copy.stack = profile_.intern_stack(frames_);
  next_.add(copy);
}

void MarkerModules::report(Quality& quality) const {
  for (const Counter counter : {Counter::kFrames, Counter::kUnnamedNoBinary}) {
    quality[counter] -= std::min(quality[counter], restored_);
  }
  quality[Counter::kCutByProducer] += cut_;
  if (cut_ > 0) quality[Counter::kUnwoundStacks] = samples_;
}

}  // namespace stipple::perf_data
