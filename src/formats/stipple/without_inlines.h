#pragma once

#include "formats/stipple/writer.h"

namespace stipple {

// A StippleWriter stores a profile's tables as they are, so this gives it a copy that has no inlined frames.
class WriterWithoutInlines final : public Exporter {
 public:
  WriterWithoutInlines(const Profile& source, Output& output) : source_(source), writer_(copy_, output) {}

  void add(const Sample& sample) override;
  std::vector<std::string> finish() override;

 private:
  void copy_new_rows();

  const Profile& source_;
  Profile copy_;
  StippleWriter writer_;
  std::vector<std::optional<FrameId>> frames_;    // The copy of each of the source's frames, unless it is inlined.
  std::vector<StackId> stacks_{StackId::kEmpty};  // The copy of each of its stacks.
};

}  // namespace stipple
