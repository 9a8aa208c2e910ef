#pragma once

#include <vector>

#include "model/sample.h"

namespace stipple {

// Passes on some of a profile's samples, and counts again for them what their stacks can tell: how many are cut, and
// how many frames lack a name.
class Recount final : public SampleSink {
 public:
  Recount(const Profile& profile, SampleSink& next) : profile_(profile), next_(next) {}

  void add(const Sample& sample) override;
  // Turns the quality of the whole profile into that of the samples seen, with a note on what stays the whole's.
  void narrow(Quality& quality) const;

 private:
  const Profile& profile_;
  SampleSink& next_;
  std::vector<uint64_t> samples_{0};  // By stack.
};

}  // namespace stipple
