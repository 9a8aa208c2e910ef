#pragma once

#include "formats/stipple/writer.h"

namespace stipple {

// A StippleWriter stores a profile's tables as they are, so this gives it a copy whose stacks have no inlined frames.
// The frames keep their numbers, because the samples' details refer to them.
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
  std::vector<StackId> stacks_{StackId::kEmpty};  // The copy of each of the source's stacks.
};

}  // namespace stipple
