// A profile as `view` and `export --to html` put it in a page: its samples, and the code of its hot functions.
#pragma once

#include <memory>
#include <optional>

#include "cli/annotator.h"
#include "cli/profile_input.h"
#include "formats/html/page_data.h"

namespace stipple {

class ViewedProfile final : public SampleSink {
 public:
  // `input` is yet to be read, and supplies the paths of binaries. Without `code` no binary or source is opened.
  ViewedProfile(const ProfileInput& input, const ExportOptions& options, std::optional<Annotator::Options> code);

  void add(const Sample& sample) override;
  // Fills in the rest of `context`.
  ByteWriter finish(html::PageData::Context context);

 private:
  ByteWriter listings();

  const ProfileInput& input_;
  html::PageData data_;
  CodeTally tally_;
  std::optional<Annotator> annotator_;
};

std::unique_ptr<Exporter> page_exporter(const ProfileInput& input, const ExportOptions& options, Output& output);

}  // namespace stipple
