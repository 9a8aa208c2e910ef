// Copies a streaming profile, and on the way gives its frames their lines, the frames that were inlined into them, and
// names that only a debug file has. It works on resolved samples, so on those of every format, and costs `record`
// nothing.
//
// What always holds: events, threads and modules keep their numbers. Only what a sample refers to is looked up. A frame
// that comes with a line is left as it is, so a second pass changes nothing.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/debuginfod.h"
#include "model/sample.h"
#include "resolve/profile_code.h"

namespace stipple {

class SourceFrames final : public SampleSink {
 public:
  struct Options {
    bool inlines = true;  // Otherwise no line is looked up, and the profile's own inlined frames are dropped.
    bool keeps_own_inlines = false;  // They stay even so.
    bool names = true;
    Progress progress;
  };

  // `copy` starts empty, and is what the samples that go to `next` refer to.
  SourceFrames(const Profile& source, ProfileCode& code, Options options, Profile& copy, SampleSink& next);
  ~SourceFrames() override;

  void add(const Sample& sample) override;
  // Passes on the last samples and completes the copy. Returns sentences on what could not be looked up.
  std::vector<std::string> finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace stipple
